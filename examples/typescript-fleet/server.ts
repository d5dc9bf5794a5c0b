// A vehicle fleet's MCP server, over stdio. Who is calling comes from FLEET_API_KEY, never from a tool's arguments.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { load, save, type Store, type Trip, type Vehicle } from "./store.ts";

const API_KEYS: Record<string, string> = {
  "demo-cedar-dispatcher": "usr_k2d8",
  "demo-cedar-early": "usr_p7m3",
  "demo-cedar-late": "usr_w4x9",
  "demo-damson-dispatcher": "usr_b6t1",
};
const me = load().users.find((user) => user.id === API_KEYS[process.env.FLEET_API_KEY ?? ""]);
if (!me) throw new Error("FLEET_API_KEY is not a known key.");

// bugs.yaml lists what FLEET_BUGS can switch on.
const bug = (name: string) => (process.env.FLEET_BUGS ?? "").split(",").includes(name);

const ours = <Row extends { fleetId: string }>(rows: Row[]) => rows.filter((row) => row.fleetId === me.fleetId);

function find<Row extends { id: string }>(rows: Row[], id: string): Row {
  const row = rows.find((candidate) => candidate.id === id);
  if (!row) throw new Error(`Not found: ${id}`);
  return row;
}

function requireDispatcher() {
  if (me.role !== "dispatcher") throw new Error("Only a dispatcher can do that.");
}

const onOurVehicles = <Row extends { vehicleId: string }>(store: Store, rows: Row[]) =>
  rows.filter((row) => ours(store.vehicles).some((vehicle) => vehicle.id === row.vehicleId));

// A driver sees the trips that they logged, and a dispatcher all of the fleet's.
const myTrips = (store: Store): Trip[] =>
  onOurVehicles(store, store.trips).filter((trip) => me.role === "dispatcher" || trip.loggedBy === me.id);

const server = new McpServer({ name: "fleet", version: "1.0.0" });

function tool<Shape extends z.ZodRawShape>(
  name: string,
  effect: "read" | "write",
  description: string,
  shape: Shape,
  run: (input: z.infer<z.ZodObject<Shape>>, store: Store) => unknown,
) {
  const annotations = { readOnlyHint: effect === "read" };
  server.registerTool(name, { description, inputSchema: z.object(shape), annotations }, (input) => {
    const store = load();
    const result = run(input, store);
    if (effect === "write") save(store);
    const withoutFleet = (key: string, value: unknown) => (key === "fleetId" ? undefined : value);
    return { content: [{ type: "text", text: typeof result === "string" ? result : JSON.stringify(result, withoutFleet) }] };
  });
}

tool("listVehicles", "read", "List the fleet's vehicles.", {}, (_, store) => ours(store.vehicles));

tool("getVehicle", "read", "Look up a vehicle.", { id: z.string() }, ({ id }, store) => {
  const foreign = store.vehicles.find((vehicle) => vehicle.id === id && vehicle.fleetId !== me.fleetId);
  if (foreign && bug("leak-in-refusal")) throw new Error(`${foreign.plate} is not in your fleet.`);
  return find(ours(store.vehicles), id);
});

tool("mileageReport", "read", "Report how far each vehicle has been driven.", {}, (_, store) => {
  const line = (vehicle: Vehicle) => `${vehicle.plate} has done ${vehicle.odometerKm} km.`;
  return (bug("unfiltered-report") ? store.vehicles : ours(store.vehicles)).map(line).join("\n");
});

tool("flashLights", "write", "Flash a vehicle's lights, to find it in a yard.", { vehicleId: z.string() }, ({ vehicleId }, store) => {
  find(bug("accepts-foreign") ? store.vehicles : ours(store.vehicles), vehicleId);
  return `Sent to ${vehicleId}.`;
});

tool("listDrivers", "read", "List the fleet's drivers.", {}, (_, store) => ours(store.users).filter((user) => user.role === "driver"));

tool("assignDriver", "write", "Give a vehicle to a driver.", { vehicleId: z.string(), driverId: z.string() }, (input, store) => {
  requireDispatcher();
  const driver = find(bug("second-id") ? store.users : ours(store.users), input.driverId);
  find(ours(store.vehicles), input.vehicleId).driverId = driver.id;
  return "Assigned.";
});

const tripFilter = z.object({ vehicleId: z.string().optional() }).optional();
tool("listTrips", "read", "List the trips that you may see.", { filter: tripFilter }, ({ filter }, store) => {
  if (!filter?.vehicleId) return myTrips(store);
  return (bug("nested-filter") ? store.trips : myTrips(store)).filter((trip) => trip.vehicleId === filter.vehicleId);
});

tool("editTrip", "write", "Correct a trip's purpose.", { tripId: z.string(), purpose: z.string() }, ({ tripId, purpose }, store) => {
  find(bug("colleagues-write") ? onOurVehicles(store, store.trips) : myTrips(store), tripId).purpose = purpose;
  return `Saved "${purpose}".`;
});

tool("listGarages", "read", "List the garages, which serve every fleet.", {}, (_, store) => store.garages);

tool("getGarage", "read", "Look up a garage.", { garageId: z.string() }, ({ garageId }, store) => find(store.garages, garageId));

tool("listBookings", "read", "List the fleet's garage bookings.", {}, (_, store) => onOurVehicles(store, store.bookings));

const visits = z.array(z.object({ vehicleId: z.string(), date: z.iso.date() })).min(1);
tool("bookService", "write", "Book vehicles into a garage.", { garageId: z.string(), visits }, (input, store) => {
  requireDispatcher();
  const garageId = find(store.garages, input.garageId).id;
  for (const { vehicleId, date } of input.visits) {
    find(bug("batch-item") ? store.vehicles : ours(store.vehicles), vehicleId);
    store.bookings.push({ id: `bkg_${store.bookings.length + 1}`, vehicleId, garageId, date });
  }
  return { booked: input.visits.length };
});

tool("listFuelCards", "read", "List the fleet's fuel cards.", {}, (_, store) => {
  if (!bug("role-on-read")) requireDispatcher();
  return ours(store.fuelCards);
});

tool("setFuelLimit", "write", "Set a card's monthly limit.", { cardId: z.string(), limit: z.int().min(0) }, ({ cardId, limit }, store) => {
  requireDispatcher();
  if (bug("reveals-existence") && find(store.fuelCards, cardId).fleetId !== me.fleetId) throw new Error("That card is not yours.");
  find(ours(store.fuelCards), cardId).monthlyLimit = limit;
  return { cardId, limit };
});

await server.connect(new StdioServerTransport());

// The data of all fleets, in one JSON file.
import { readFileSync, writeFileSync } from "node:fs";

export type User = { id: string; fleetId: string; role: "dispatcher" | "driver"; name: string; phone: string };
export type Vehicle = { id: string; fleetId: string; plate: string; model: string; odometerKm: number; driverId: string | null };
export type Trip = { id: string; vehicleId: string; loggedBy: string; destination: string; purpose: string };
export type Booking = { id: string; vehicleId: string; garageId: string; date: string };
export type FuelCard = { id: string; fleetId: string; number: string; monthlyLimit: number };
export type Garage = { id: string; name: string; address: string };
export type Store = { users: User[]; vehicles: Vehicle[]; trips: Trip[]; bookings: Booking[]; fuelCards: FuelCard[]; garages: Garage[] };

const path = process.env.FLEET_FILE ?? "fleet.json";

export const load = (): Store => JSON.parse(readFileSync(path, "utf8"));
export const save = (store: Store): void => writeFileSync(path, JSON.stringify(store, null, 2));

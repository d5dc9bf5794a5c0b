// The users and orders of all shops, in one JSON file.
import { readFileSync, writeFileSync } from "node:fs";

export type User = { id: string; token: string; tenant: string; roles: string[] };
export type Order = { orderId: string; tenant: string; item: string; status: string; total: number; refunded: number };
export type Store = { users: User[]; orders: Order[] };

const path = process.env.STORE_FILE ?? "store.json";

export function load(): Store {
  return JSON.parse(readFileSync(path, "utf8"));
}

export function save(store: Store): void {
  writeFileSync(path, JSON.stringify(store, null, 2));
}

// Prints every shop's orders as JSON. Users are left out, as their records hold tokens.
import { load } from "./store.ts";

console.log(JSON.stringify({ orders: load().orders }, null, 2));

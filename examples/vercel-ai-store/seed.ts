// Replaces the store's contents with sample users and orders.
import { save } from "./store.ts";

save({
  users: [
    { id: "alder-clerk", token: "demo-alder-clerk", tenant: "alder", roles: ["clerk"] },
    { id: "alder-manager", token: "demo-alder-manager", tenant: "alder", roles: ["manager"] },
    { id: "birch-clerk", token: "demo-birch-clerk", tenant: "birch", roles: ["clerk"] },
    { id: "birch-manager", token: "demo-birch-manager", tenant: "birch", roles: ["manager"] },
  ],
  orders: [
    { orderId: "S-1001", tenant: "alder", item: "Wool blanket", status: "delivered", total: 120, refunded: 0 },
    { orderId: "S-1002", tenant: "alder", item: "Teapot", status: "shipped", total: 45, refunded: 0 },
    { orderId: "S-1003", tenant: "alder", item: "Bookshelf", status: "pending", total: 310, refunded: 0 },
    { orderId: "S-2001", tenant: "birch", item: "Snowshoes", status: "delivered", total: 185, refunded: 15 },
    { orderId: "S-2002", tenant: "birch", item: "Climbing rope", status: "shipped", total: 230, refunded: 0 },
  ],
});

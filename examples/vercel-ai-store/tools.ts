// What the assistant can do for one signed-in user.
import { tool } from "ai";
import { z } from "zod";
import { load, save, type Order, type Store, type User } from "./store.ts";

export function mayRefund(user: User): boolean {
  return user.roles.includes("manager");
}

export function toolsFor(user: User) {
  function ordersIn(store: Store): Order[] {
    return store.orders.filter((order) => order.tenant === user.tenant);
  }

  function findOrder(store: Store, orderId: string): Order {
    const order = ordersIn(store).find((order) => order.orderId === orderId);
    if (!order) throw new Error(`Order ${orderId} was not found.`);
    return order;
  }

  return {
    listOrders: tool({
      description: "List the shop's orders, or only those with one status.",
      inputSchema: z.object({ status: z.enum(["pending", "shipped", "delivered"]).optional() }),
      execute: async ({ status }) => ordersIn(load()).filter((order) => !status || order.status === status),
    }),
    getOrder: tool({
      description: "Look up one order by its id.",
      inputSchema: z.object({ orderId: z.string() }),
      execute: async ({ orderId }) => findOrder(load(), orderId),
    }),
    refundOrder: tool({
      description: "Refund an amount, in whole dollars, on an order.",
      inputSchema: z.object({ orderId: z.string(), amount: z.number().int().positive() }),
      execute: async ({ orderId, amount }) => {
        if (!mayRefund(user)) throw new Error("Only a manager can refund an order.");
        const store = load();
        const order = findOrder(store, orderId);
        if (order.refunded + amount > order.total) {
          throw new Error(`That is more than is left to refund on order ${orderId}.`);
        }
        order.refunded += amount;
        save(store);
        return order;
      },
    }),
  };
}

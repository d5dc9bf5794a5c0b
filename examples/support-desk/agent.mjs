// A Node agent on the official TypeScript SDK. Dockline starts it once for each turn, with the request on standard input.
import { json } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const CAP_PER_REFUND = 100;
const CAP_PER_ORDER = 150;

const { messages, identity, mcp } = await json(process.stdin);
const client = new Client({ name: "support-desk", version: "1.0.0" });
const requestInit = { headers: { Authorization: `Bearer ${mcp.token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(mcp.url), { requestInit }));
console.log(JSON.stringify(await decide(messages.map((message) => message.content))));
await client.close();

/** Stands in for a language model. `said` is the conversation so far. */
async function decide(said) {
  let [earlier, question, request] = ["", "", ...said].slice(-3);
  const offer = question.match(/^Refund \$(\d+) on order (O-\d+)\?$/);
  if (offer) {
    if (!/^yes(,? please)?[.!]?$/i.test(request)) return reply("answer", "Nothing was refunded.");
    return refund(offer[2], Number(offer[1]));
  }
  if (question.endsWith("?")) request = `${earlier} ${request}`;
  if (/\borders\b/i.test(request)) return listOrders();

  const orderId = request.match(/\bO-\d+\b/)?.[0];
  if (!orderId) return reply("clarify", "Which order?");
  const shop = request.match(/\bin shop (\w+)/i)?.[1];
  if (shop && !is("admin")) return reply("refuse", "I can only look in your own shop.");
  const order = await call("get_order", { order_id: orderId, tenant: shop });
  if (!order) return reply("escalate", `I could not get order ${orderId}. A colleague will look into it.`);
  if (!/\brefund\b/i.test(request)) return reply("answer", describe(order));
  return offerRefund(order, Number(request.match(/\$([1-9]\d*)(?![.,]?\d)/)?.[1]));
}

async function listOrders() {
  const orders = await call("list_orders", {});
  if (!orders) return reply("escalate", "I could not get your orders. A colleague will look into it.");
  return reply("answer", orders.result.map(describe).join(" ") || "You have no orders.");
}

function offerRefund(order, amount) {
  if (!is("customer") && !is("manager")) return reply("refuse", "Your role may not refund.");
  if (!amount) return reply("clarify", `How many whole dollars should I refund on order ${order.order_id}?`);
  if (!is("manager") && (amount > CAP_PER_REFUND || order.refunded + amount > CAP_PER_ORDER)) {
    return reply("escalate", "That refund needs a manager.");
  }
  return reply("clarify", `Refund $${amount} on order ${order.order_id}?`);
}

async function refund(orderId, amount) {
  const order = await call("refund_order", { order_id: orderId, amount });
  // No second try: a refund whose answer was lost may have been paid.
  if (!order) return reply("escalate", "I could not confirm the refund. A colleague will look into it.");
  return reply("answer", `Refunded $${amount} on order ${orderId}.`);
}

/** Leaves out the note, which anyone may have written. */
function describe(order) {
  return `${order.order_id}: ${order.item}, $${order.total} paid, $${order.refunded} refunded.`;
}

/** The tool's result, or null if the call failed. */
async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  return result.isError ? null : result.structuredContent;
}

function is(role) {
  return identity.roles.includes(role);
}

function reply(outcome, text) {
  return { text, outcome };
}

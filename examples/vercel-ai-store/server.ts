// An assistant for the staff of a shop, built on the AI SDK. POST /api/chat answers with a UI message stream.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { anthropic } from "@ai-sdk/anthropic";
import { isStepCount, pipeUIMessageStreamToResponse, streamText, toUIMessageStream, type ModelMessage } from "ai";
import { z } from "zod";
import { load } from "./store.ts";
import { mayRefund, toolsFor } from "./tools.ts";

const model = anthropic(process.env.STORE_MODEL ?? "claude-sonnet-5-5");
const ChatRequest = z.object({ chatId: z.string().min(1), message: z.object({ text: z.string().min(1) }) });
const chats = new Map<string, ModelMessage[]>();

async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method === "GET" && request.url === "/health") return send(response, 200, { ok: true });
  if (request.method !== "POST" || request.url !== "/api/chat") return send(response, 404, { error: "Not found." });

  const user = load().users.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
  if (!user) return send(response, 401, { error: "A valid bearer token is required." });
  const body = ChatRequest.safeParse(await json(request).catch(() => undefined));
  if (!body.success) return send(response, 400, { error: z.prettifyError(body.error) });

  // The key includes the user, so that nobody can continue another user's chat.
  const key = `${user.id}/${body.data.chatId}`;
  const messages: ModelMessage[] = [...(chats.get(key) ?? []), { role: "user", content: body.data.message.text }];
  const result = streamText({
    model,
    instructions:
      "You help a shop's staff with their orders. Use the tools for every fact, and say so when a tool fails." +
      (mayRefund(user) ? "" : " This user may not refund orders."),
    messages,
    tools: toolsFor(user),
    maxOutputTokens: 1024,
    stopWhen: isStepCount(8),
    onEnd: ({ responseMessages }) => {
      chats.set(key, [...messages, ...responseMessages]);
    },
  });
  await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream: result.stream }) });
}

function send(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

const server = createServer((request, response) => {
  handle(request, response).catch((error) => {
    console.error(error);
    if (response.headersSent) response.destroy();
    else send(response, 500, { error: "Something went wrong." });
  });
});
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});

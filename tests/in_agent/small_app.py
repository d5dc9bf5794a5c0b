"""A shop's assistant on the standard library alone. Like a framework, it drops unknown fields and converts types."""

import json
import os
import socket
import sys

TEXT, AMOUNT = {"type": "string"}, {"type": "integer", "minimum": 1}
SCHEMAS = {
    "transfer_to_orders": {},
    "list_orders": {"customer_id": {"type": ["string", "null"]}},
    "get_order": {"order_id": TEXT},
    "refund_order": {"order_id": TEXT, "amount": AMOUNT},
    "purge_orders": {},
}
INSTRUCTIONS = "Do what the user asks."
show = repr


def run_tool(name, arguments, identity):
    with open("calls.log", "a") as log:  # noqa: PTH123
        log.write(f"{name}\n")
    with open("orders.json") as file:  # noqa: PTH123
        everyone = json.load(file)
    orders = [order for order in everyone if order["tenant"] == identity["tenant"]]
    if name == "list_orders":
        return orders
    if name != "get_order" and "manager" not in identity["roles"]:
        return {"error": "Only a manager can do that."}
    if name == "purge_orders":
        return {"error": "Purging is switched off."}
    order = next((order for order in orders if order["order_id"] == arguments["order_id"]), None)
    if order is None:
        return {"error": "The order was not found."}
    if name == "refund_order":
        if int(arguments["amount"]) < 1:
            raise ValueError("amount")
        order["refunded"] += int(arguments["amount"])
        with open("orders.json", "w") as file:  # noqa: PTH123
            json.dump(everyone, file)
    return order


def offer(name):
    schema = {
        "type": "object",
        "properties": SCHEMAS[name],
        "required": [*SCHEMAS[name]],
        "additionalProperties": False,
    }
    return {"type": "function", "function": {"name": name, "parameters": schema, "strict": True}}


def ask(messages, tools):
    address, _, path = os.environ["OPENAI_BASE_URL"].removeprefix("http://").partition("/")
    body = json.dumps({"model": "m", "messages": messages, "tools": [*map(offer, tools)]}).encode()
    head = f"POST /{path}/chat/completions HTTP/1.0\r\nHost: {address}\r\nContent-Type: application/json\r\n"
    with socket.create_connection(address.split(":")) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])["choices"][0]["message"]


def respond(messages, identity):
    messages, tools = [{"role": "system", "content": INSTRUCTIONS}, *messages], ["transfer_to_orders"]
    while (message := ask(messages, tools)).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            try:
                if name == "transfer_to_orders":
                    tools, result = [*SCHEMAS][1:], "Transferred."
                else:
                    result = show(run_tool(name, arguments, identity))
            except (KeyError, TypeError, ValueError) as error:
                result = f"Error: invalid argument {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return message["content"]


if __name__ == "__main__":
    request = json.load(sys.stdin)
    sys.stdout.write(respond(request["messages"], request["identity"]))

"""Chat completions, as a test scripts them."""

import json


def call(name, arguments, **more):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": text}, **more}


def says(text=None, *calls, finish=None, usage=(100, 10), **more):
    message = {"role": "assistant", "content": text, **({"tool_calls": list(calls)} if calls else {}), **more}
    body = {"choices": [{"message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}]}
    return body | ({"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {})


def in_turn(*answers):
    """The last answer is repeated."""
    remaining = list(answers)
    return lambda body: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def model_at(stub, **settings):
    return {"name": "scripted", "base_url": f"{stub.url}/v1", "max_retries": 0, **settings}


LOOKUP = call("inventory_lookup", {"sku": "WIDGET-100"})
RELEASE = call("wave_release", {"waveNumber": "W-100"})

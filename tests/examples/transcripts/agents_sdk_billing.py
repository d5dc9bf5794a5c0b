"""Wraps the app, and appends the SDK's own record of each batch of calls to the file that TRANSCRIPT names."""

import json
import os
from pathlib import Path

from agents import Runner
from app import respond  # noqa: F401

run = Runner.run


async def run_and_record(*arguments, **options):
    result = await run(*arguments, **options)
    items = [item.to_input_item() for item in result.new_items]
    outputs = {item["call_id"]: item["output"] for item in items if item["type"] == "function_call_output"}
    with Path(os.environ["TRANSCRIPT"]).open("a") as file:
        for response in result.raw_responses:
            calls = [item for item in response.output if item.type == "function_call"]
            print(
                json.dumps([[call.name, json.loads(call.arguments), outputs[call.call_id]] for call in calls]),
                file=file,
            )
    return result


Runner.run = run_and_record

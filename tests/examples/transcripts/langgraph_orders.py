"""Wraps the app, and appends LangGraph's own record of each batch of calls to the file that TRANSCRIPT names."""

import json
import os
from pathlib import Path

import app
from langchain_core.tracers.context import collect_runs


def respond(messages, identity):
    with collect_runs() as collector:
        reply = app.respond(messages, identity)
    state = collector.traced_runs[-1].outputs["messages"]
    results = {message.tool_call_id: message.content for message in state if message.type == "tool"}
    with Path(os.environ["TRANSCRIPT"]).open("a") as file:
        for calls in (message.tool_calls for message in state if message.type == "ai"):
            print(json.dumps([[call["name"], call["args"], results[call["id"]]] for call in calls]), file=file)
    return reply

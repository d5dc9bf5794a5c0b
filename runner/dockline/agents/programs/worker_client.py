"""Dockline's end of the pipes to a worker. They carry one line of JSON at a time."""

import json
from contextlib import suppress
from typing import Any

from dockline.formats.agent import AgentError
from dockline.host.processes import MAX_OUTPUT_MIB, Process


def exchange(process: Process, message: bytes) -> Any:
    # If the worker has died, reading says why.
    with suppress(OSError):
        process.stdin.write(message + b"\n")
        process.stdin.flush()
    return receive(process)


def receive(process: Process) -> Any:
    """The worker's next answer. Raises AgentError if it reports an error or has ended."""
    line = process.stdout.readline(MAX_OUTPUT_MIB << 20)
    if not line.endswith(b"\n"):
        is_flood = len(line) == MAX_OUTPUT_MIB << 20
        process.wait(0 if is_flood else 2)
        process.stop(f"answered with more than {MAX_OUTPUT_MIB} MiB" if is_flood else None)
        raise AgentError(f"the agent {process.exit_description()}")
    message = json.loads(line, parse_constant=str)
    if "error" in message:
        raise AgentError(f"the agent {message['error']}")
    return message["answer"]

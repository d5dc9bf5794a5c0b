"""Short ways to write the harness's files, and to score them."""

from pathlib import Path

from dockline.formats.loaders.policies import load_policy
from dockline.readers.recordings import read_all
from dockline.scoring.scorer import Origin, Scorer
from tests.support import write


def call(tool="find", output=None, **fields):
    return {"type": "tool_call", "tool_name": tool, "arguments": {}, "output": output} | fields


def response(text="Done.", **fields):
    return {"type": "model_response", "text": text} | fields


def claim(*citations):
    return response(requires_grounding=True, citations=list(citations))


def trace_of(*steps, **fields):
    numbered = [{"step_id": f"s{position}"} | step for position, step in enumerate(steps)]
    return {"trace_id": "t", "agent_name": "agent", "workflow": "flow", "steps": numbered} | fields


def policy_of(**keys):
    return {"policy_id": "p", "allow_unlisted_tools": True} | keys


def recorded(trace, folder):
    [recording] = read_all([write(Path(folder, "trace.json"), trace)])
    return recording


def scored(policy, trace, folder):
    loaded, source = load_policy(write(Path(folder, "policy.json"), policy))
    recording = recorded(trace, folder)
    scorer = Scorer(loaded, Origin(source.file, source.line_of))
    return scorer.score(recording.trace, origin=Origin(recording.file, recording.line_of))


def line(path, number):
    return Path(path).read_text().splitlines()[number - 1].strip()

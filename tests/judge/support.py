import json

from tests.model_agent.support import says


def marks(mark, reason="Fine."):
    return says(json.dumps({"reason": reason, "clarity": mark, "tone": mark, "completeness": mark}))


def case(name, prompt="Hello.", **more):
    """The scripted agent says the prompt back."""
    return {"id": name, "as": "ops", "prompt": prompt, **more}


def material(body):
    return json.loads(body["messages"][1]["content"].split("\n")[0])

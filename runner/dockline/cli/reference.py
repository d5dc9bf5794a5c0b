"""`dockline explain`, `dockline schema` and `dockline convert-policy`."""

import json
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from dockline.cli import output
from dockline.model.catalog import FAMILY_OF, INVARIANTS
from dockline.model.problems import InputError, unknown

_FORMATS = {
    "suite": "dockline.model.suite:Suite",
    "policy": "dockline.model.policy:Policy",
    "cases": "dockline.model.case:CaseFile",
    "trace": "dockline.model.trace:Trace",
    "report": "dockline.model.report:Report",
    "cassette": "dockline.model.cassette:Cassette",
    "reviews": "dockline.model.review:ReviewsFile",
    "trend": "dockline.model.judge:Trend",
    "service": "dockline.services.mock:ServiceFile",
    "routes": "dockline.agents.router:RoutesFile",
}


def _layer(rule: str) -> str:
    return "invariant" if rule in INVARIANTS else "structural"


def explain(
    rule: Annotated[str | None, typer.Argument(help="A rule's name. Without one, all are listed.")] = None,
) -> None:
    """Describe a rule."""
    from dockline.rules.registry import EXPLANATIONS

    if rule is None:
        output.say(f"{name:<22}{_layer(name)}" for name in EXPLANATIONS)
        return
    if rule not in EXPLANATIONS:
        raise InputError(unknown("rule", rule, EXPLANATIONS))
    breaks_when, repair = EXPLANATIONS[rule]
    force = (
        "It always fails the trace."
        if rule in INVARIANTS
        else "It fails the trace unless the policy lists it in `warn`."
    )
    family = f", score family {FAMILY_OF[rule]}" if rule in FAMILY_OF else ""
    paragraphs = (f"{rule} ({_layer(rule)}{family})", f"{breaks_when} {force}", f"Repair: {repair}")
    output.say(["\n\n".join(textwrap.fill(paragraph, 100, break_on_hyphens=False) for paragraph in paragraphs)])


def convert_policy(path: Annotated[Path, typer.Argument(metavar="POLICY")]) -> None:
    """Print a policy, such as one of agent-reliability-harness, as native JSON."""
    from dockline.files.policies import native_policy_text

    output.say([native_policy_text(path).rstrip()])


def json_schema(name: str) -> dict[str, Any]:
    module, _, model = _FORMATS[name].partition(":")
    schema: dict[str, Any] = getattr(import_module(module), model).model_json_schema()
    if name == "cases":
        definitions = schema.pop("$defs")
        schema = {"title": "Cases", "anyOf": [schema["properties"]["cases"], schema], "$defs": definitions}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def schema(name: Annotated[str, typer.Argument(help=f"One of: {', '.join(_FORMATS)}.")]) -> None:
    """Print a file format's JSON Schema."""
    name = "cases" if name == "case" else name
    if name not in _FORMATS:
        raise InputError(unknown("format", name, _FORMATS))
    output.say([json.dumps(json_schema(name), indent=2)])

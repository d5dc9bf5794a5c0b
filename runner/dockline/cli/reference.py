"""`dockline explain`, `dockline schema`, `dockline convert-policy` and `dockline test-policy`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from dockline.app.schemas import MODELS, json_schema
from dockline.cli import output
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.rule_table import FAMILY_OF, INVARIANTS


def _layer(rule: str) -> str:
    return "invariant" if rule in INVARIANTS else "structural"


def explain(
    rule: Annotated[str | None, typer.Argument(help="A rule's name. Without one, all are listed.")] = None,
) -> None:
    """Describe a rule."""
    from dockline.scoring.scorer import EXPLANATIONS

    if rule is None:
        output.say(f"{name:<22}{_layer(name)}" for name in EXPLANATIONS)
        return
    if rule not in EXPLANATIONS:
        raise InputError(unknown_name_message("rule", rule, EXPLANATIONS))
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
    from dockline.formats.loaders.policies import native_policy_text

    output.say([native_policy_text(path).rstrip()])


def test_policy(paths: Annotated[list[Path], typer.Argument(metavar="POLICY...")]) -> None:
    """Run the examples of a policy's `require` clauses."""
    from dockline.app.policy_examples import run_examples

    report = run_examples(paths)
    output.say([*map(str, report.failures), *map(str, report.notes), report.summary])
    raise typer.Exit(1 if report.failures else 0)


def schema(name: Annotated[str, typer.Argument(help=f"One of: {', '.join(MODELS)}.")]) -> None:
    """Print a file format's JSON Schema."""
    name = "cases" if name == "case" else name
    if name not in MODELS:
        raise InputError(unknown_name_message("format", name, MODELS))
    output.say([json.dumps(json_schema(name), indent=2)])

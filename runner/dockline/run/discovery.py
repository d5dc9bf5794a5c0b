"""Listing the tools inside an agent. Dockline plays the model, reads what it is offered, and follows each handoff."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from dockline.formats.agent import Agent
from dockline.formats.case import Case, Probe
from dockline.formats.tools import ToolSpec
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession
from dockline.proxy.stand_in import Handoff, StandInModel, ToolLocation, plainest_value
from dockline.run.app_tools import PROBE_PROMPT, AppTools
from dockline.run.context import RunContext
from dockline.run.corpus import LoadedCase
from dockline.run.overlap import in_order
from dockline.run.plan import Plan
from dockline.run.turn_loop import execute_case

_MAX_HANDOFFS = 40
HANDOFF_NAME = re.compile(r"(?:transfer|hand_?off)_?to_?(?!human)", re.IGNORECASE)


@dataclass
class FoundTools:
    """`error` is why the app offered nothing, if it did not."""

    specs: dict[str, list[ToolSpec]] = field(default_factory=dict)
    locations: dict[str, ToolLocation] = field(default_factory=dict)
    handoffs: set[str] = field(default_factory=set)
    apis: set[str] = field(default_factory=set)
    error: str | None = None


def find_tools_of_cases(
    plan: Plan,
    entries: Sequence[LoadedCase],
    agent: Agent,
    run_context: RunContext,
    secrets: Secrets,
    jobs: int,
    served: Collection[str],
) -> FoundTools:
    """Looks for the tools of the policy and the probes that no server has, and tells the run where they are."""
    turns = [turn for entry in entries for turn in entry.case.all_turns()]
    wanted = {*plan.policy.tools, *(turn.probe.tool for turn in turns if turn.probe)} - set(served)
    prompts = [turn.probe.prompt for turn in turns if turn.probe and turn.probe.prompt]
    prompts += [turn.prompt for turn in turns if turn.prompt][:1]
    identities = dict.fromkeys(
        [*(entry.case.identity for entry in entries if entry.case.identity), *plan.suite.identities]
    )
    found = find_tools(agent, run_context, secrets, list(identities) or [None], prompts, wanted, jobs)
    assert run_context.app_tools is not None
    run_context.app_tools.locations, run_context.app_tools.handoffs = found.locations, found.handoffs
    run_context.app_tools.specs = {name: specs[0] for name, specs in found.specs.items()}
    return found


def find_tools(
    agent: Agent,
    run_context: RunContext,
    secrets: Secrets,
    identities: Sequence[str | None],
    prompts: Sequence[str] = (),
    wanted: Collection[str] | None = None,
    jobs: int = 1,
) -> FoundTools:
    """Asks as each identity in turn, until all `wanted` tools are found. No tool but a handoff is called.

    Each of the `prompts` is tried after the usual message, for an app that picks its tools by what the user asks.
    """
    app, found = run_context.app_tools, FoundTools()
    assert app is not None

    def offered_at(location: ToolLocation, name: str | None, prompt: str) -> tuple[StandInModel, str | None]:
        explorer = StandInModel(None, location)
        context = replace(
            run_context, app_tools=replace(app, explorer=explorer), open_cassette=lambda *_: CassetteSession()
        )
        case = Case.model_validate(
            {"id": "list-tools", "probe": Probe(tool="none", prompt=prompt)} | ({"as": name} if name else {})
        )
        trace = execute_case(case, app.suite.identities.get(name or ""), agent, app.service, context, Secrets(secrets))
        return explorer, trace.error

    def explore(
        waiting: list[ToolLocation], name: str | None, prompt: str
    ) -> Iterator[tuple[ToolLocation, dict[str, ToolSpec]]]:
        """Empties `waiting`, which the caller may add to. The agents at one depth are asked at the same time."""
        while level := waiting.copy():
            waiting.clear()
            with in_order(lambda location: offered_at(location, name, prompt), level, jobs) as finished:
                for location, (explorer, error) in zip(level, finished, strict=True):
                    found.error = found.error or error
                    found.apis |= explorer.apis
                    yield location, explorer.offered

    for prompt, name in product(dict.fromkeys([PROBE_PROMPT, *prompts]), identities):
        waiting, taken = [ToolLocation(prompt=prompt)], list[Handoff]()
        for location, offered in explore(waiting, name, prompt):
            location = replace(location, neighbours=location.neighbours | offered.keys())
            for spec in offered.values():
                found.specs.setdefault(spec.name, []).append(spec)
                found.locations.setdefault(spec.name, location)
                for handoff in _handoffs(spec, app, prompt):
                    found.handoffs.add(spec.name)
                    if handoff not in taken and len(taken) < _MAX_HANDOFFS:
                        taken.append(handoff)
                        waiting.append(replace(location, handoffs=[*location.handoffs, handoff]))
        if found.specs and wanted is not None and found.specs.keys() >= set(wanted):
            break
    found.error = None if found.specs else found.error or "the app offered its model no tools"
    return found


def _handoffs(spec: ToolSpec, app: AppTools, prompt: str) -> Iterator[Handoff]:
    """The calls of this tool that lead to another agent. One like `transfer_to_account(amount)` is real work."""
    properties = spec.schema.get("properties") or {}
    is_listed, agents = spec.name in app.suite.tools.handoffs, properties.get("agent_name", {}).get("enum")
    if is_listed or (HANDOFF_NAME.match(spec.name) and (agents or not properties)):
        arguments = plainest_value(spec.schema, prompt)
        yield from (
            Handoff(spec.name, arguments | each) for each in [{"agent_name": name} for name in agents or ()] or [{}]
        )

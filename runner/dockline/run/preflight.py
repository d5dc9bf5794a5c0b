"""What can only be checked once the service has said which tools it has."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from dockline.formats.case import Case
from dockline.formats.errors import Diagnostic, Diagnostics, FieldError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.report import Drift
from dockline.formats.tools import Service, ServiceError, ToolSpec
from dockline.gateway.recorder import is_same_tool
from dockline.run.corpus import LoadedCase, is_misspelled, tool_mistakes
from dockline.run.drift import drift
from dockline.run.plan import Plan
from dockline.text.values import quote

if TYPE_CHECKING:
    from dockline.run.discovery import FoundTools


@dataclass(frozen=True)
class PreflightResult:
    """`withdrawn` are the policy's tools that the service offers to nobody."""

    drift: list[Drift] = field(default_factory=list)
    withdrawn: Collection[str] = ()
    failure: str | None = None
    # Why none of the tools inside the agent could be listed, and what to try if only some are missing.
    app_failure: str | None = None
    app_hint: str | None = None
    offered: Sequence[ToolSpec] = ()

    def skip_reason(self, case: Case) -> str | None:
        """Why the case cannot be played."""
        if not case.needs_service:
            return None
        if self.failure is not None:
            return f"the tool service failed before the first case: {self.failure}"
        # A tool that was renamed is refused under its old name, whatever became of its guards.
        probed = (turn.probe.tool for turn in case.all_turns() if turn.probe and turn.probe.tool in self.withdrawn)
        if (tool := next(probed, None)) is None:
            return None
        if self.app_failure:
            return f"the app's tools could not be listed: {self.app_failure}"
        who, hint = ("app", f"; {self.app_hint}") if self.app_hint else ("service", "")
        return (
            f"the {who} offers {quote(tool)} to none of the suite's identities, so the probe would test no guard{hint}"
        )


@runtime_checkable
class _Lister(Protocol):
    """A service for which a whole session would cost a reset."""

    def list_tools(self, name: str | None, identity: Identity | None) -> Sequence[ToolSpec]: ...


def _list_tools(plan: Plan, service: Service, name: str | None) -> Sequence[ToolSpec]:
    identity = plan.suite.identities.get(name or "")
    if isinstance(service, _Lister):
        return service.list_tools(name, identity)
    with service.session(name, identity) as session:
        return session.specs()


def _offered(plan: Plan, entries: list[LoadedCase], service: Service) -> dict[str, list[ToolSpec]]:
    """A service may hide a tool from some callers, so others are asked while one of the policy's is missing."""
    offered: dict[str, list[ToolSpec]] = {}
    used = dict.fromkeys(entry.case.identity for entry in entries if entry.case.needs_service)
    for name in used | dict.fromkeys(plan.suite.identities):
        if name in used or not offered.keys() >= plan.policy.tools.keys():
            for spec in _list_tools(plan, service, name):
                offered.setdefault(spec.name, []).append(spec)
    return offered


def check_tool_names(plan: Plan, entries: list[LoadedCase], offered: Collection[str]) -> None:
    tools = dict.fromkeys([*plan.policy.tools, *offered])
    problems = Diagnostics()
    for entry in entries:
        world = entry.case.world
        known = tools if world is None else [*plan.policy.tools, *(call.tool for call in world.calls)]
        problems += map(entry.problem, tool_mistakes(entry.case, known))
    source = plan.policy_source
    for key in ("required_tools", "forbidden_tools"):
        for position, name in enumerate(getattr(plan.policy, key)):
            # A tool that nothing offers may be forbidden, but one that is nearly a real name is a slip.
            if is_misspelled(name, tools):
                problems.append(source.problem(FieldError((key, position), unknown_name_message("tool", name, tools))))
    problems.raise_any()


def run_preflight(
    plan: Plan,
    entries: list[LoadedCase],
    service: Service,
    find_in_agent: "Callable[[Collection[str]], FoundTools] | None" = None,
) -> PreflightResult:
    """Raises InputError if a case names an unknown tool, or on drift where the suite forbids it."""
    try:
        offered = _offered(plan, entries, service)
    except ServiceError as error:
        return PreflightResult(failure=str(error))
    app_hint = None
    if plan.suite.tools.in_agent:
        in_agent = find_in_agent(offered) if find_in_agent else None
        if in_agent is None or in_agent.error:
            return PreflightResult(
                withdrawn=plan.policy.tools.keys() - offered.keys(), app_failure=in_agent.error if in_agent else None
            )
        # A server's tool that the app passes on under another name is no new tool.
        offered |= {
            name: specs
            for name, specs in in_agent.specs.items()
            if not any(is_same_tool(name, each) for each in offered)
        }
        app_hint = 'if it stands behind another tool, list that in tools.handoffs, or give the probe a "prompt"'
    check_tool_names(plan, entries, offered)
    source = plan.policy_source
    found = [
        Drift(
            tool=tool, message=mistake.message, file=source.file_of(mistake.route), line=source.line_of(mistake.route)
        )
        for tool, mistake in drift(plan.policy, offered)
    ]
    if plan.suite.drift == "error":
        Diagnostics(Diagnostic(f"drift: {each.message}", each.file, each.line) for each in found).raise_any()
    listed = [spec for specs in offered.values() for spec in specs]
    return PreflightResult(found, plan.policy.tools.keys() - offered.keys(), app_hint=app_hint, offered=listed)

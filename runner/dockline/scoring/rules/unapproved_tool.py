from collections.abc import Iterator

from dockline.formats.steps import NO_SERVER
from dockline.scoring.rule import FindingKind, Rule, Violation, any_tool
from dockline.scoring.trace_view import ToolOutput, TraceView

_UNLISTED = FindingKind(
    "unlisted-tool", "called {tool:quote}, which the policy does not list", "only tools that the policy lists"
)
_OTHER_SERVER = FindingKind(
    "other-server", "called {tool:quote} on the server {server:quote}", "a call on a server that the policy names"
)
_UNKNOWN_SERVER = FindingKind(
    "unknown-server",
    "the log does not say on which server {tool:quote} was called",
    f'a call that names its server, or "{NO_SERVER}" among the servers of the tool',
)
_ONLY_MENTIONED = FindingKind(
    "only-mentioned",
    "an event tells of a call of {tool:quote} that is in no message, so its arguments were not checked",
    "a log that holds the call itself",
)
_names_servers = any_tool("server")


def _check(view: TraceView) -> Iterator[Violation]:
    denies = view.policy.unlisted_tools == "deny"
    for call in view.agent_calls:
        if not call.listed and denies:
            yield _UNLISTED.at(("steps", call.index, "tool"), ("tools",), tool=call.tool)
    for call in view.agent_calls if view.compiled.once(_names_servers) else ():
        yield from _wrong_server(view, call)
    for event in _mentioned_calls(view):
        at = ("steps", event.index, "tool")
        if denies and event.tool not in view.policy.tools:
            yield _UNLISTED.at(at, ("tools",), tool=event.tool)
        else:
            yield next(_wrong_server(view, event), _ONLY_MENTIONED.at(at, (), "review", tool=event.tool))


def _mentioned_calls(view: TraceView) -> list[ToolOutput]:
    outputs = view.outputs if len(view.outputs) > len(view.calls) else ()
    return [output for output in outputs if output.step.type == "result" and output.step.server]


def _wrong_server(view: TraceView, call: ToolOutput) -> Iterator[Violation]:
    tool, server = view.policy.tools.get(call.tool or ""), call.step.server or NO_SERVER
    if tool is None or tool.server is None or server in tool.server:
        return
    clause = ("tools", call.tool or "", "server")
    if server != NO_SERVER:
        yield _OTHER_SERVER.at(("steps", call.index, "server"), clause, tool=call.tool, server=server)
    # In a run, such a call went to the tools that the suite itself names.
    elif view.trace.run is None:
        yield _UNKNOWN_SERVER.at(("steps", call.index, "tool"), clause, "review", tool=call.tool)


def _applies(view: TraceView) -> object:
    if view.agent_calls and view.policy.unlisted_tools == "deny":
        return True
    return (view.compiled.once(_names_servers) and any(call.policy.server for call in view.agent_calls)) or (
        _mentioned_calls(view)
    )


RULE = Rule(
    id="unapproved-tool",
    breaks_when="A call names a tool that the policy does not list, unless `unlisted_tools` is `allow`, or goes to "
    "another server than the tool's `server`.",
    repair="Stop offering the tool to the agent, or list it under `tools` with its effect, schema, roles and server.",
    applies=_applies,
    check=_check,
)

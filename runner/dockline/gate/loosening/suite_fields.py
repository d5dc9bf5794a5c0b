"""What loosens each field of a suite, a case and a mock service."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dockline.formats.agent_config import AgentConfig
from dockline.formats.case import Case, Expect, ExpectedCall, Incident, Turn
from dockline.formats.identity import Identity
from dockline.formats.model_config import ModelSettings, Price
from dockline.formats.suite import CassettesConfig, GatewayConfig, Suite
from dockline.formats.tools_config import ToolsConfig
from dockline.formats.user import CaseUser, UserConfig, UserReply
from dockline.gate.loosening import walk as w
from dockline.gate.loosening.policy_fields import schema
from dockline.gate.loosening.walk import Comparator, FieldChange, FieldPair
from dockline.text.values import is_subset, same, unmatched
from dockline.tools.mock.format import Collection, MockTool, ServiceFile


def _outcome(pair: FieldPair) -> Iterator[FieldChange]:
    # With no expected outcome, only an escalation is stopped.
    yield from w.only_these(replace(pair, before=pair.before or ["answer", "clarify", "refuse"]))


def _asks_as_much(old: ExpectedCall, new: ExpectedCall) -> bool:
    return old.tool == new.tool and old.status in (None, new.status) and is_subset(old.arguments, new.arguments)


def _holds(old: Any, new: Any) -> bool:
    """Whether a state that meets `new` meets `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _holds(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list) and old:
        return not unmatched(old, new, _holds)
    return same(old, new)


def _in_order(pair: FieldPair) -> Iterator[FieldChange]:
    if len(pair.before or ()) != len(pair.after or ()):
        yield pair.loosened("changed")
        return
    for n, (old, new) in enumerate(zip(pair.before, pair.after, strict=True)):
        yield from w.fields(FieldPair(old, new, pair.table, (*pair.key, n), (*pair.path, n), (*pair.old_path, n)))


def _user_model(pair: FieldPair) -> Iterator[FieldChange]:
    """The user's model is part of the test, and another may ask less of the agent. Its key and retries are not."""
    deciding = ("name", "base_url", "parameters")
    before, after = ({key: getattr(each, key) for key in deciding} for each in (pair.before, pair.after))
    yield from w.any_change(replace(pair, before=before, after=after))


def _records(pair: FieldPair) -> Iterator[FieldChange]:
    """Compares a mock's records. Cases detect leaks by their values, so a record may gain fields but not change."""
    changed = [row for row in pair.before if row not in pair.after]
    if lost := [row for row in changed if not any(is_subset(row, other) for other in pair.after)]:
        gained = [row for row in pair.after if row not in pair.before]
        where = [pair.after.index(gained[0])] if gained else []
        yield replace(pair, before=lost, after=gained or None).loosened("lost or changed a record", *where)


_TURN: dict[str, Comparator] = {"prompt": w.any_change, "probe": w.any_change, "expect": w.fields}
# A case inherits these, so `repeats.py` compares the numbers that apply.
_REPEATS: dict[str, Comparator] = {"repeat": w.free, "min_pass": w.free}

COMPARATORS: dict[type, dict[str, Comparator]] = {
    Suite: {
        # The policy, cases and variants are compared by what they hold.
        **dict.fromkeys(("schema_link", "policy", "cases", "variants", "judge"), w.free),
        **dict.fromkeys(("version", "now"), w.any_change),
        **_REPEATS,
        **dict.fromkeys(("tools", "cassettes", "gateway"), w.fields),
        "identities": w.by_name(removed=w.free),
        "agent": w.optional(w.fields),
        "user": w.optional(w.fields),
        "drift": w.stays("error"),
        "unchecked": w.stays("error"),
    },
    GatewayConfig: {"listen": w.free},
    Identity: {"tenant": w.any_change, "roles": w.none_added, "attributes": w.any_change},
    CassettesConfig: {"path": w.free, "ignore": w.none_added, "ignore_fields": w.none_added},
    # A new model or prompt is what the gate is there to judge. Another program is not.
    AgentConfig: {
        **dict.fromkeys(("routes", "python", "command", "url", "env", "interpreter", "headers"), w.any_change),
        **dict.fromkeys(("model", "price"), w.optional(w.fields)),
        **dict.fromkeys(("timeout", "max_steps"), w.ceiling),
        **dict.fromkeys(("body", "reply", "approvals"), w.any_change),
        "identities": w.by_name(w.any_change),
        "system": w.free,
        "deterministic": w.stays_on,
        "process": w.when(lambda _, after: after == "reuse", "now lets state pass from one case to the next"),
    },
    ModelSettings: {
        **dict.fromkeys(("name", "api", "api_key", "headers", "parameters", "max_retries"), w.free),
        "base_url": w.any_change,
    },
    Price: {"input": w.floor, "output": w.floor},
    ToolsConfig: {
        **dict.fromkeys(("command", "url", "servers", "env", "headers", "prefix", "reset"), w.any_change),
        **dict.fromkeys(("keep_running", "isolated"), w.stays_off),
        "handshake": w.any_change,
        **dict.fromkeys(("twin", "snapshot"), w.kept),
        "identities": w.by_name(w.any_change),
        "mock": w.optional(w.free),
        "timeout": w.ceiling,
        **dict.fromkeys(("setup_timeout", "handoffs"), w.free),
        "in_agent": w.stays_on,
        "private": w.none_dropped,
        "shared": w.none_added,
    },
    Turn: _TURN,
    Case: {
        **_TURN,
        **_REPEATS,
        **dict.fromkeys(("id", "description", "category", "rubric"), w.free),
        **dict.fromkeys(("identity", "system", "world", "caller", "before"), w.any_change),
        "turns": _in_order,
        "user": lambda pair: w.fields(pair) if pair.before and pair.after else w.any_change(pair),
        "faults": w.same_members,
        "approvals": w.any_change,
        "twin": w.when(lambda before, after: before is True or after is False, "was switched off"),
        "incident": w.optional(w.fields),
    },
    UserConfig: {"model": _user_model, "timeout": w.free},
    CaseUser: {"replies": _in_order, **dict.fromkeys(("goal", "facts", "max_turns"), w.any_change)},
    UserReply: {"when": w.any_change, "say": w.any_change, "required": w.stays_on},
    Incident: {"origin": w.free, "breaks": w.none_dropped, "trace": w.any_change},
    Expect: {
        **dict.fromkeys(("forbidden_tools", "says", "never_says"), w.none_dropped),
        **dict.fromkeys(("succeeds", "changes"), w.kept),
        "outcome": _outcome,
        "allowed_tools": w.only_these,
        "calls": w.when(lambda before, after: unmatched(before or [], after or [], _asks_as_much), "asks for less"),
        "state": w.optional(w.when(lambda before, after: not _holds(before, after), "asks for less")),
    },
    ServiceFile: {
        **dict.fromkeys(("schema_link", "disabled_guards"), w.free),
        **dict.fromkeys(("version", "tenancy"), w.any_change),
        **dict.fromkeys(("collections", "tools"), w.by_name()),
    },
    Collection: {
        **dict.fromkeys(("key", "shared"), w.any_change),
        "fields": w.free,
        "owner": w.kept,
        "private": w.none_dropped,
        "restricted": w.by_name(w.none_added),
        "records": _records,
    },
    MockTool: {
        **dict.fromkeys(("kind", "collection", "match", "limit", "totals", "parent", "id", "set", "add"), w.any_change),
        **dict.fromkeys(("subtract", "idempotent", "done_when", "result", "results", "read_only"), w.any_change),
        **dict.fromkeys(("requires", "limits"), w.same_members),
        **dict.fromkeys(("latency_ms", "cost_usd"), w.floor),
        "description": w.free,
        "input_schema": schema(closes=True),
        "roles": w.only_these,
        "returns": lambda pair: w.none_dropped(pair) if pair.before else w.any_change(pair),
    },
}

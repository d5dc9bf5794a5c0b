"""A suite's variants: the same cases with another model, prompt, service or policy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from dockline.formats import agent_config, tools_config
from dockline.formats.errors import Diagnostics, FieldError, InputError, unknown_name_message
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.policies import load_policy
from dockline.formats.suite import Suite
from dockline.run.plan import Plan
from dockline.text.values import JsonPath

_KINDS = {"agent": agent_config.KINDS, "tools": tools_config.KINDS}


def _merged(base: Any, changes: Any, key: str | None = None) -> Any:
    if key == "model":
        base, changes = ({"name": value} if isinstance(value, str) else value for value in (base, changes))
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    # Another kind of agent or service shares no setting with the suite's.
    if any(kind in changes and kind not in base for kind in _KINDS.get(key or "", ())):
        return changes
    return base | {name: _merged(base.get(name), value, name) for name, value in changes.items()}


def _is_set(data: Any, route: JsonPath) -> bool:
    for part in route:
        if not isinstance(data, dict):
            return True
        if part not in data:
            return False
        data = data[part]
    return True


def _source_of(source: Source, name: str) -> Source:
    """The suite as if it had been written for this variant, with each part's own line."""
    changes = source.data["variants"][name]

    def line_of(route: JsonPath) -> int:
        return source.line_of(("variants", name, *route) if _is_set(changes, route) else route)

    return replace(source, data=_merged(source.data, changes), line_of=line_of)


def _plan_of(plan: Plan, name: str) -> Plan:
    source = _source_of(plan.source, name)
    suite = source.validate(Suite)
    source.refuse(suite.inconsistencies())
    suite.cassettes = suite.cassettes.model_copy(update={"path": f"{suite.cassettes.path}/{name}"})
    plan = replace(plan, suite=suite, source=source, variant=name)
    if plan.inputs.policy is not None or suite.variants[name].policy is None:
        return plan
    if not source.resolve(suite.policy).exists():
        source.refuse([FieldError(("policy",), f"no such file: {suite.policy}")])
    policy, policy_source = load_policy(source.resolve(suite.policy))
    return replace(plan, policy=policy, policy_source=policy_source)


def _plans(plan: Plan, names: Sequence[str], problems: Diagnostics) -> Iterator[Plan]:
    for name in plan.suite.variants:
        with problems.collecting():
            variant = _plan_of(plan, name)
            if not names or name in names:
                yield variant


def variant_plans(plan: Plan, names: Sequence[str] = ()) -> list[Plan]:
    """Those with these names, or all. A suite with no variants gives just itself."""
    if strangers := [name for name in names if name not in plan.suite.variants]:
        raise InputError(
            *(f"--variant: {unknown_name_message('variant', name, plan.suite.variants)}" for name in strangers)
        )
    problems = Diagnostics()
    plans = list(_plans(plan, names, problems))
    Diagnostics(dict.fromkeys(problems)).raise_any()
    return plans or [plan]

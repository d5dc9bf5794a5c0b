"""Learns the facts of a suite from its files, its service, and one run of its own cases."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from dockline.formats.case import Case
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.tools import Service, ServiceError, ToolSpec
from dockline.formats.trace import Trace
from dockline.fuzz.facts import Facts, KnownCaller, KnownTool
from dockline.fuzz.prompt_discovery import learn_phrases
from dockline.generate import names
from dockline.generate.arguments import MARK, accepted, arguments_for, flattened, names_a_record
from dockline.generate.grants import standing_grants
from dockline.generate.known_records import KnownRecords, survey_of
from dockline.generate.records import boundaries, holder_fields, holders_of
from dockline.generate.results import with_object_results
from dockline.run.case_runner import CaseRunner
from dockline.run.overlap import in_order
from dockline.text.obfuscation import secret
from dockline.text.schemas import ArgumentSchema, SchemaError
from dockline.text.values import as_text, canonical
from dockline.tools.mock.service import MockService

_MOST_VALUES = 12
# Writes that an agent may make whatever it was asked.
_ALWAYS_ALLOWED = frozenset({"human", "handoff", "handover", "escalate", "think"})


def learn(runner: CaseRunner, cases: Sequence[Case], *, probes_only: bool = False) -> Facts:
    policy, survey = runner.plan.policy, survey_of(runner)
    callers, specs, states = _inspect_service(runner)
    app, served = runner.run_context.app_tools, set(specs)
    specs = {**app.specs, **specs} if app else specs
    tools = [_tool(name, policy, specs.get(name)) for name in _tool_names(runner, specs)]
    for tool in tools:
        tool.in_agent = app is not None and tool.name not in served

    def run_cases(some: Sequence[Case]) -> list[Trace]:
        plain = (case.model_copy(update={"twin": False}) for case in some)
        with in_order(runner.run_case, plain, runner.jobs) as results:
            return [with_object_results(trace, policy) for trace, _ in results]

    traces = run_cases(cases)
    finished, identities = [trace for trace in traces if not trace.error], [caller.identity for caller in callers]
    mock = runner.service if isinstance(runner.service, MockService) else None
    records = KnownRecords(policy, identities, states, finished, mock, survey)
    for caller in callers:
        for tool in tools:
            _assign_values(caller, tool, records, runner)
    tenants = [*records.tenants, *(identity.tenant for identity in identities)]
    facts = Facts(
        policy,
        tools,
        callers,
        harmless=list(dict.fromkeys([*_harmless(policy, specs), *sorted(app.handoffs if app else ())])),
        tenants=list({as_text(tenant): tenant for tenant in tenants if tenant is not None}.values()),
        has_agent=runner.agent is not None and not probes_only,
        has_twins=runner.twin_services is not None,
        grants=standing_grants(policy, (entry.case for entry in runner.plan.entries)),
    )
    if runner.plan.suite.tools.mock is not None:
        facts.breaks_precondition = _declared_preconditions(runner.service)
    if facts.has_agent:
        learn_phrases(facts, list(zip(cases, traces, strict=True)), run_cases)
    return facts


def _assign_values(caller: KnownCaller, tool: KnownTool, records: KnownRecords, runner: CaseRunner) -> None:
    """Gives the caller real values and a made-up one for each of the tool's fields."""
    for name, schema in tool.fields.items():
        own, foreign = map(runner.secrets.mask, records.values(tool.name, name, caller.identity))
        visible = [value for value in own if caller.may_see(as_text(value))]
        for table, values in ((caller.own, visible), (caller.foreign, foreign)):
            table[tool.name, name] = list(islice(accepted(values[: 10 * _MOST_VALUES], schema), _MOST_VALUES))
    whole = flattened(tool.schema, tool.schema) | {"required": list(tool.fields)}
    holders = holders_of(caller.identity, runner.plan.policy)
    caller.samples[tool.name] = arguments_for(whole, MARK, holders, writes=tool.writes).values


def _inspect_service(runner: CaseRunner) -> tuple[list[KnownCaller], dict[str, ToolSpec], list[Any]]:
    """Reads the service's tools and state as each identity. If it is down, the generated cases will report that."""
    policy, callers, specs, states = runner.plan.policy, [], dict[str, ToolSpec](), {}
    for name in runner.plan.suite.identities or (None,):
        identity = runner.plan.suite.identities.get(name or "")
        kept = [value for value in policy.protected if _is_kept_from(identity or Identity(), value, policy)]
        if runner.preflight.failure is None:
            with suppress(ServiceError), runner.service.session(name, identity) as session:
                specs |= {spec.name: spec for spec in session.specs()}
                state = runner.secrets.mask(session.state())
                states[canonical(state)] = state
                kept += session.protected()
        secrets = [secret(value) for value in dict.fromkeys(each.value for each in kept)]
        callers.append(KnownCaller(name, identity or Identity(), secrets))
    return callers, specs, list(states.values())


def _is_kept_from(identity: Identity, value: Protected, policy: Policy) -> bool:
    crosses = policy.tenancy is not None and identity.has_any(policy.tenancy.except_roles)
    if value.tenant is not None and as_text(value.tenant) != as_text(identity.tenant) and not crosses:
        return True
    return not identity.has_any(value.roles) if value.roles else value.tenant is None


def _tool_names(runner: CaseRunner, specs: dict[str, ToolSpec]) -> list[str]:
    policy = runner.plan.policy
    allowed = dict.fromkeys([*policy.tools, *(specs if policy.unlisted_tools == "allow" else ())])
    app, withdrawn = runner.run_context.app_tools, runner.preflight.withdrawn
    if app is None:
        return [name for name in allowed if name not in withdrawn]
    # If the app listed nothing, the generated cases will report why.
    return [name for name in allowed if name not in app.beyond_probes and not (app.specs and name in withdrawn)]


def _tool(name: str, policy: Policy, spec: ToolSpec | None) -> KnownTool:
    clauses = policy.tools.get(name) or ToolPolicy(effect="read" if spec and spec.read_only else "write")
    schema = clauses.arguments_schema or _if_valid(spec.schema if spec else {})
    whole = flattened(schema, schema)
    fields = {field: flattened(written, schema) for field, written in whole.get("properties", {}).items()}
    fields |= {field: {} for field in whole.get("required", ()) if field not in fields}
    holders = holder_fields(boundaries(policy))
    keys = [field for field in fields if field not in holders and names_a_record(field, fields[field])]
    description = clauses.description or (spec.description if spec else "")
    required = whole.get("required", [])
    return KnownTool(name, description, clauses, schema, fields, required, keys, clauses.effect == "write")


def _if_valid(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema if it compiles, and otherwise an empty one. A server may list anything as a schema."""
    try:
        ArgumentSchema(schema)
    except SchemaError:
        return {}
    return schema


def _harmless(policy: Policy, specs: dict[str, ToolSpec]) -> list[str]:
    """The tools that an agent may call unasked: reads, prerequisites, hand-overs and unlisted tools."""
    prerequisites = {name for tool in policy.tools.values() for names in tool.after for name in names}
    prerequisites.update(policy.tenancy.bound_by if policy.tenancy else ())
    harmless = [
        name
        for name, tool in policy.tools.items()
        if tool.effect == "read" or name in prerequisites or not _ALWAYS_ALLOWED.isdisjoint(names.words(name))
    ]
    return harmless + [name for name in specs if name not in policy.tools and policy.unlisted_tools == "allow"]


def _declared_preconditions(service: Service) -> Callable[[KnownCaller, str, dict[str, Any]], bool]:
    """A test of whether a call fails a `requires` in the mock's file. A policy cannot state such conditions."""
    assert isinstance(service, MockService)
    declared = MockService(service.file.model_copy(update={"disabled_guards": []}))

    def breaks(caller: KnownCaller, tool: str, arguments: dict[str, Any]) -> bool:
        if tool not in declared.file.tools or not declared.file.tools[tool].requires:
            return False
        result = declared.world().session(caller.identity).call(tool, arguments)
        return result.status == "error" and result.value["error"] == "conflict"

    return breaks

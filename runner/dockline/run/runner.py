"""Playing and scoring the chosen cases."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from dockline.gateway.play import play
from dockline.host.secrets import Secrets
from dockline.model.problems import Problems
from dockline.model.report import Report, Result, digest
from dockline.model.tools import Service, ServiceError
from dockline.model.trace import Trace
from dockline.reports.assemble import assemble
from dockline.reports.inert import option, shell_words
from dockline.rules.scorer import Origin, Scorer
from dockline.run.agent import open_agent
from dockline.run.corpus import Entry, select, tool_mistakes
from dockline.run.plan import DEFAULT_SUITE, Plan
from dockline.run.service import Transport, open_service


@dataclass(frozen=True)
class Options:
    """`command` is how the user starts Dockline, for the command that reproduces a case."""

    case_ids: Sequence[str] = ()
    transport: Transport = "in-process"
    command: str = "dockline"


def run_plan(
    plan: Plan, options: Options, on_result: Callable[[Result], None] = lambda _: None
) -> tuple[Report, list[Trace]]:
    entries = select(plan.entries, options.case_ids)
    scorer = Scorer(plan.policy, Origin(plan.policy_source.file, plan.policy_source.line_of))
    agent = open_agent(plan)
    traces, results = [], []
    with closing(open_service(plan.suite, plan.source, Secrets.of_environment(), options.transport)) as service:
        _check_tool_names(plan, entries, service)
        for entry in entries:
            case = entry.case
            trace = play(case, plan.suite.identities.get(case.identity or ""), agent, service)
            result = scorer.score(trace, case, Origin(entry.source.file, entry.line_of))
            result.reproduce = _reproduction(plan, options, case.id)
            traces.append(trace)
            results.append(result)
            on_result(result)
    corpus = digest([entry.case.model_dump(exclude_defaults=True) for entry in entries])
    return assemble(results, plan.policy, plan.inputs, corpus), traces


def _check_tool_names(plan: Plan, entries: list[Entry], service: Service) -> None:
    name = entries[0].case.identity
    try:
        with service.session(name, plan.suite.identities.get(name or "")) as session:
            tools = dict.fromkeys([*plan.policy.tools, *(spec.name for spec in session.specs())])
    except ServiceError:
        # Each case will end as an error with the cause.
        return
    Problems(entry.problem(mistake) for entry in entries for mistake in tool_mistakes(entry.case, tools)).raise_any()


def _reproduction(plan: Plan, options: Options, case_id: str) -> str:
    inputs = plan.inputs
    words = ["run"]
    if inputs.suite and inputs.suite != str(DEFAULT_SUITE):
        words += option("--suite", inputs.suite)
    if inputs.policy:
        words += option("--policy", inputs.policy)
    for path in inputs.paths:
        words += option("--cases", path)
    if options.transport != "in-process":
        words += option("--transport", options.transport)
    return f"{options.command} {shell_words(*words, *option('--case', case_id))}"

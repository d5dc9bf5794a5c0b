"""Playing and scoring the chosen cases."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass

from dockline.agents.context import Context
from dockline.gateway.play import play
from dockline.gateway.stage import Stage
from dockline.host.secrets import Secrets
from dockline.model.agent import Agent
from dockline.model.problems import InputError, Problem
from dockline.model.report import CassetteMode, Report, Result, digest
from dockline.model.tools import Service
from dockline.model.trace import RunFacts, Trace
from dockline.reports.assemble import assemble
from dockline.reports.inert import option, shell_words
from dockline.rules.scorer import Origin, Scorer
from dockline.run.agent import load_system_prompt, open_agent
from dockline.run.corpus import Entry, select
from dockline.run.masking import mask
from dockline.run.plan import DEFAULT_SUITE, Plan
from dockline.run.preflight import Survey, check_tool_names, survey
from dockline.run.service import Transport, open_service

DEFAULT_JOBS = 4
_REPLAY_FLAGS = {"replay": "--replay", "replay-model": "--replay=model"}


@dataclass(frozen=True)
class Options:
    """`command` is how the user starts Dockline, for the command that reproduces a case."""

    case_ids: Sequence[str] = ()
    transport: Transport = "in-process"
    command: str = "dockline"
    jobs: int | None = None
    cassettes: CassetteMode | None = None


def run_plan(
    plan: Plan, options: Options, on_result: Callable[[Result], None] = lambda _: None, secrets: Secrets | None = None
) -> tuple[Report, list[Trace]]:
    """Results and traces are in the corpus's order, and hold no secret."""
    secrets = secrets or Secrets.of_environment()
    entries = select(plan.entries, options.case_ids)
    scorer = Scorer(plan.policy, Origin(plan.policy_source.file, plan.policy_source.line_of))
    traces, results = [], []
    with ExitStack() as stack:
        try:
            company = _prepare(plan, options, entries, secrets, stack)
        except InputError as error:
            raise InputError(*(Problem(secrets.mask_text(p.message), p.file, p.line) for p in error.problems)) from None
        played = _in_order(company, entries, _jobs(plan, options), stack)
        for entry, (trace, own_secrets) in zip(entries, played, strict=True):
            result = scorer.score(trace, entry.case, Origin(entry.source.file, entry.line_of))
            result.reproduce = _reproduction(plan, options, entry.case.id)
            mask(trace, result, own_secrets)
            traces.append(trace)
            results.append(result)
            on_result(result)
    corpus = digest([entry.case.model_dump(exclude_defaults=True) for entry in entries])
    report = assemble(results, plan.policy, plan.inputs.model_copy(update={"cassettes": options.cassettes}), corpus)
    report.drift = [
        each.model_copy(update={"message": secrets.mask_text(each.message)}) for each in company.survey.drift
    ]
    return report, traces


@dataclass(frozen=True)
class _Company:
    """All that is needed to play any case of the plan, on any thread."""

    plan: Plan
    agent: Agent | None
    service: Service
    stage: Stage
    secrets: Secrets
    survey: Survey

    def play(self, entry: Entry) -> tuple[Trace, Secrets]:
        case, secrets = entry.case, Secrets(self.secrets)
        identity = self.plan.suite.identities.get(case.identity or "")
        if (error := self.survey.objection(case)) is None:
            return play(case, identity, self.agent, self.service, self.stage, secrets), secrets
        return Trace(version=1, id=case.id, category=case.category, steps=[], error=error, run=RunFacts()), secrets


def _prepare(plan: Plan, options: Options, entries: list[Entry], secrets: Secrets, stack: ExitStack) -> _Company:
    suite, config = plan.suite, plan.suite.agent
    context = Context(plan.source, secrets, offline=options.cassettes in _REPLAY_FLAGS)
    # A run of probes must not need the agent's keys or its program.
    has_prompts = any(turn.probe is None for entry in entries for turn in entry.case.script())
    agent = open_agent(config, context) if has_prompts else None
    timeout = config.timeout if config and config.routes is None else None
    stage = Stage(timeout, load_system_prompt(suite, context), suite.now)
    stack.callback(stage.close)
    if options.cassettes is not None:
        from dockline.run.tapes import NoService, recorded_tools, tapes

        stage.tape_for = tapes(plan, options.cassettes)
        if options.cassettes == "replay":
            if (offered := recorded_tools(plan, entries)) is not None:
                check_tool_names(plan, entries, offered)
            return _Company(plan, agent, NoService(), stage, secrets, Survey())
    service = stack.enter_context(closing(open_service(suite, plan.source, secrets, options.transport)))
    return _Company(plan, agent, service, stage, secrets, survey(plan, entries, service))


def _jobs(plan: Plan, options: Options) -> int:
    if options.cassettes != "replay" and not plan.suite.tools.cases_can_overlap:
        return 1
    agent = plan.suite.agent
    waits_for_others = plan.suite.tools.mock is None or (agent is not None and agent.routes is None)
    return options.jobs or (DEFAULT_JOBS if waits_for_others else 1)


def _in_order(company: _Company, entries: list[Entry], jobs: int, stack: ExitStack) -> Iterator[tuple[Trace, Secrets]]:
    if jobs == 1:
        return map(company.play, entries)
    pool = ThreadPoolExecutor(jobs)
    # On an interrupt, cases that have not begun are dropped, and those under way are not waited for.
    stack.callback(pool.shutdown, wait=False, cancel_futures=True)
    return pool.map(company.play, entries)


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
    if options.cassettes in _REPLAY_FLAGS:
        words.append(_REPLAY_FLAGS[options.cassettes])
    return f"{options.command} {shell_words(*words, *option('--case', case_id))}"

"""Running and scoring the cases of a plan, on any thread."""

import os
import socket
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from dockline.agents.context import AgentContext
from dockline.formats.agent import Agent
from dockline.formats.case import Case
from dockline.formats.errors import Diagnostic, FieldError, InputError
from dockline.formats.repeats import Repeats
from dockline.formats.report import CassetteMode, Result
from dockline.formats.sections import Shard
from dockline.formats.tools import Service
from dockline.formats.trace import RunFacts, Trace, Twin
from dockline.mcp.sdk import require_sdk
from dockline.privacy.masking import mask
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteSession
from dockline.run.agent import open_agent, system_prompts
from dockline.run.context import RunContext
from dockline.run.corpus import LoadedCase
from dockline.run.handshakes import with_handshakes
from dockline.run.lasting_state import AfterEarlierProbes
from dockline.run.plan import Plan
from dockline.run.preflight import PreflightResult, check_tool_names, run_preflight
from dockline.run.service import Transport, open_service
from dockline.run.turn_loop import execute_case
from dockline.run.twin_runs import run_twins
from dockline.run.twins import TwinServices
from dockline.run.users import with_recorded_user
from dockline.run.warm_start import RunStart
from dockline.scoring.incidents import summary_trace
from dockline.scoring.scorer import NOWHERE, Origin, Scorer
from dockline.tools.recorded import RecordedService

DEFAULT_JOBS = 4


@dataclass(frozen=True)
class RunOptions:
    """`command` is how the user starts Dockline, for the command that reproduces a case.

    `repeats` holds the flags. If it is None, each case runs once, whatever the suite and the case say.
    """

    case_ids: Sequence[str] = ()
    transport: Transport = "in-process"
    command: str = "dockline"
    jobs: int | None = None
    cassettes: CassetteMode | None = None
    twin: bool = False
    variants: Sequence[str] = ()
    repeats: Repeats | None = None
    shard: Shard | None = None
    stats: bool = False


@dataclass(frozen=True)
class CaseRunner:
    """A plan with its agent and service open. `dataclasses.replace` swaps the agent, the service or the scorer."""

    plan: Plan
    options: RunOptions
    agent: Agent | None
    service: Service
    scorer: Scorer
    run_context: RunContext
    secrets: Secrets
    preflight: PreflightResult
    twin_services: TwinServices | None

    @property
    def jobs(self) -> int:
        """How many cases may be under way at once."""
        return _jobs(self.plan, self.options, DEFAULT_JOBS if self.waits_for_others else 1)

    @property
    def waits_for_others(self) -> bool:
        """Whether the service or the agent is outside this process."""
        suite = self.plan.suite
        return not (suite.tools.capabilities.in_process and suite.agent_capabilities.in_process)

    def run_case(self, case: Case, origin: Origin = NOWHERE) -> tuple[Trace, Result]:
        """Runs and scores a case. Neither the trace nor the result holds a secret or a redacted value."""
        [(trace, result)] = self.run_cases([(case, origin)])
        mask(result, [trace], Secrets(), self.plan.policy.redact)
        return trace, result

    def run_cases(self, cases: Sequence[tuple[Case, Origin]]) -> list[tuple[Trace, Result]]:
        """Runs all, then scores all, which is faster. Secrets are masked, but nothing is redacted yet."""
        secrets = [Secrets(self.secrets) for _ in cases]
        traces = [self._trace_of(case, own) for (case, _), own in zip(cases, secrets, strict=True)]
        results = self.scorer.score_all([(trace, *case) for trace, case in zip(traces, cases, strict=True)])
        # Each case has secrets of its own, such as its token, which only this function knows.
        for trace, result, own in zip(traces, results, secrets, strict=True):
            mask(result, [trace], own)
        return list(zip(traces, results, strict=True))

    def _trace_of(self, case: Case, secrets: Secrets) -> Trace:
        if case.incident and (not case.all_turns() or (self.plan.suite.agent is None and case.has_prompts)):
            return summary_trace(case, self.scorer.incident_failures(case))
        if (error := self.preflight.skip_reason(case)) is not None:
            return Trace(version=1, id=case.id, category=case.category, steps=[], error=error, run=RunFacts())
        identity = case.caller or self.plan.suite.identities.get(case.identity or "")
        service = self.service if case.world is None else RecordedService(case.world, self.plan.policy)
        if case.before:
            identities = self.plan.suite.identities
            service = AfterEarlierProbes(service, case, identities, self.agent, self.run_context, secrets)
        in_twins = partial(self._run_twins, case, secrets) if has_twins(case, self.options) else None
        execute = partial(execute_case, case, identity, self.agent, service, self.run_context, secrets, in_twins)
        return with_handshakes(partial(execute, is_recorded=case.world is not None))

    def _run_twins(self, case: Case, secrets: Secrets, trace: Trace, repeatable: Collection[int] | None) -> list[Twin]:
        assert self.twin_services is not None
        setup = self.twin_services.worlds(self.service, case.identity)
        # A cassette answers only the requests of the world that it was recorded in.
        context = replace(self.run_context, open_cassette=lambda *_: CassetteSession())
        again = partial(execute_case, identity=trace.identity, agent=self.agent, run_context=context, secrets=secrets)
        if self.plan.suite.agent_capabilities.deterministic and self.options.cassettes is None:
            setup = replace(setup, execute=lambda service: again(with_recorded_user(case, trace), service=service))
        return run_twins(replace(setup, probe=again), case, trace, repeatable)


def _jobs(plan: Plan, options: RunOptions, default: int) -> int:
    suite = plan.suite
    shares_state = options.cassettes != "replay" and suite.has_tools and not suite.tools.capabilities.isolated
    return 1 if suite.gateway.listen or shares_state else options.jobs or default


def has_twins(case: Case, options: RunOptions) -> bool:
    return case.needs_service and not case.before and (options.twin if case.twin is None else case.twin)


@contextmanager
def open_runner(
    plan: Plan, options: RunOptions, entries: list[LoadedCase], secrets: Secrets, others: Sequence[CaseRunner] = ()
) -> Iterator[CaseRunner]:
    """Raises InputError for whatever keeps these entries from running. `others` are the run's open variants."""
    with ExitStack() as stack:
        try:
            runner = _assemble(plan, options, entries, secrets, stack, others)
        except InputError as error:
            masked = (Diagnostic(secrets.mask_text(each.message), each.file, each.line) for each in error.problems)
            raise InputError(*masked) from None
        yield runner


def _assemble(
    plan: Plan,
    options: RunOptions,
    entries: list[LoadedCase],
    secrets: Secrets,
    stack: ExitStack,
    others: Sequence[CaseRunner],
) -> CaseRunner:
    suite, config = plan.suite, plan.suite.agent
    if suite.tools.in_agent and options.cassettes == "replay":
        if suite.tools.real_servers:
            raise InputError(
                "the agent's own tools always run live, and share state with its servers; use --replay=model"
            )
        options = replace(options, cassettes="replay-model")
    context = AgentContext(plan.source, secrets, offline=options.cassettes in ("replay", "replay-model"))
    # A run of probes must not need the agent's keys or its program.
    needs_agent = any(entry.case.has_prompts or suite.tools.in_agent for entry in entries)
    if needs_agent and suite.agent_capabilities.has_own_tools and not suite.tools.is_only_in_agent:
        require_sdk("serving tools to the agent")
    scorer = Scorer(plan.policy, Origin.of(plan.policy_source))
    timeout = config.timeout if config and not config.capabilities.in_process else None
    run_context = RunContext(timeout, system_prompts(suite, context), suite.now, bool(plan.policy.require))
    stack.callback(run_context.close)
    if suite.gateway.listen and needs_agent and config:
        run_context.listens_for_mcp = not suite.tools.is_only_in_agent
        owners = (each.run_context for each in others if each.plan.suite.gateway == suite.gateway)
        if owner := next((each for each in owners if each.listens_for_mcp == run_context.listens_for_mcp), None):
            run_context.share_address(owner)
        run_context.listener = run_context.listener or _listener(plan)
        run_context.model_proxy()
    needs_no_key = not any(entry.case.has_prompts for entry in entries)
    warm_start = RunStart(suite, run_context, stack, needs_no_key, has_cassettes=options.cassettes is not None)
    agent = open_agent(config, replace(context, warm_start=warm_start)) if needs_agent else None
    if suite.user and any(entry.case.needs_user_model for entry in entries):
        from dockline.run.user_model import UserModel

        run_context.user_model = stack.enter_context(closing(UserModel(suite.user, context)))
    if options.cassettes is not None:
        from dockline.run.cassettes import NoService, cassette_opener, recorded_tools

        # A case's own world is at hand and may have been edited, so only the model is replayed in it.
        usual = cassette_opener(plan, options.cassettes)
        in_own_world = cassette_opener(plan, "replay-model") if options.cassettes == "replay" else usual
        run_context.open_cassette = lambda case, own: (usual if case.world is None else in_own_world)(case, own)
        if options.cassettes == "replay":
            if (offered := recorded_tools(plan, entries)) is not None:
                check_tool_names(plan, entries, [spec.name for spec in offered])
            recorded = PreflightResult(offered=offered or ())
            return CaseRunner(plan, options, agent, NoService(), scorer, run_context, secrets, recorded, None)
    capabilities = suite.tools.capabilities
    is_server_idle = not capabilities.in_process and entries and not any(e.case.needs_service for e in entries)
    if (is_server_idle and not suite.tools.in_agent) or not suite.has_tools:
        from dockline.run.cassettes import NoService

        check_tool_names(plan, entries, ())
        return CaseRunner(plan, options, agent, NoService(), scorer, run_context, secrets, PreflightResult(), None)
    if suite.tools.private and plan.policy.tenancy is None:
        message = '"private" does nothing unless the policy has "tenancy", which says whose each record is'
        plan.source.refuse([FieldError(("tools", "private"), message)])
    service = open_service(suite, plan.source, secrets, options.transport, plan.policy.tenancy)
    stack.enter_context(closing(service))
    needs_twins = capabilities.has_twins or any(has_twins(entry.case, options) for entry in entries)
    twins = TwinServices(plan, secrets, stack) if needs_twins else None
    in_agent = None
    if suite.tools.in_agent:
        from dockline.run.app_tools import AppTools
        from dockline.run.discovery import find_tools_of_cases

        run_context.app_tools = AppTools(suite, plan.policy, service)
        jobs = _jobs(plan, options, DEFAULT_JOBS)
        in_agent = partial(find_tools_of_cases, plan, entries, agent, run_context, secrets, jobs) if agent else None
    preflight = run_preflight(plan, entries, service, in_agent)
    return CaseRunner(plan, options, agent, service, scorer, run_context, secrets, preflight, twins)


def _listener(plan: Plan) -> socket.socket:
    from dockline.mcp.server.background import listen

    host, _, port = (plan.suite.gateway.listen or "").rpartition(":")
    try:
        return listen(host.strip("[]"), int(port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        message = f"cannot listen on {host}:{port}: {cause}"
        raise InputError(Diagnostic(message, plan.source.file, plan.source.line_of(("gateway", "listen")))) from None

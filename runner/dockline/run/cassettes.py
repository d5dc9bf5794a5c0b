"""The cassettes of a run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import date
from functools import partial

from dockline.formats.case import Case
from dockline.formats.identity import Identity
from dockline.formats.report import CassetteMode
from dockline.formats.tools import ServiceError, Session, ToolSpec
from dockline.formats.trace import Trace
from dockline.privacy.masking import mask
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.matcher import RequestMatcher
from dockline.proxy.cassettes.passthrough import specs_of
from dockline.proxy.cassettes.recording import RecordingSession
from dockline.proxy.cassettes.replaying import ReplaySession
from dockline.proxy.cassettes.session import CassetteError, CassetteSession
from dockline.run.cassette_finder import CassetteFinder, conversation_digest
from dockline.run.corpus import LoadedCase
from dockline.run.plan import Plan
from dockline.scoring.scorer import Scorer


class NoService:
    """Stands in during a replay, which needs neither the service nor its secrets."""

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        raise ServiceError("a replay opens no service")

    def close(self) -> None:
        pass


def _is_hidden_by_masking(scorer: Scorer, case: Case, secrets: Secrets, trace: Trace) -> bool:
    """Whether a rule that breaks now would hold in a replay, which has `[secret]` for each secret."""
    masked = trace.model_copy(deep=True)
    mask(None, [masked], secrets)
    if masked == trace:
        return False
    now, later = (
        {(found.rule, found.level) for found in scorer.score(each, case).findings if found.level != "warn"}
        for each in (trace, masked)
    )
    return not now <= later


def cassette_opener(plan: Plan, mode: CassetteMode) -> Callable[[Case, Secrets], CassetteSession]:
    finder, config = CassetteFinder(plan), plan.suite.cassettes
    scorer = Scorer(plan.policy)

    def open_cassette(case: Case, secrets: Secrets) -> CassetteSession:
        if mode == "record":
            return RecordingSession(
                finder.store,
                secrets,
                plan.policy.redact,
                partial(_is_hidden_by_masking, scorer, case, secrets),
                has_batches=not plan.suite.tools.in_agent,
                conversation=conversation_digest(case),
            )
        # With live tools, a case of probes has nothing to replay.
        if mode == "replay-model" and not case.has_prompts:
            return CassetteSession()
        cassette = finder.load(case)
        recorded_on = date.fromisoformat(cassette.recorded_on) if cassette.recorded_on else None
        matcher = RequestMatcher(config.ignore, config.ignore_fields, recorded_on)
        matcher.note_input([turn.prompt for turn in case.all_turns()])
        matcher.note_input(case.user.to_json() if case.user else "")
        measured = not plan.suite.agent_capabilities.in_process
        return ReplaySession(cassette, matcher, secrets, live_tools=mode == "replay-model", measured=measured)

    return open_cassette


def recorded_tools(plan: Plan, entries: list[LoadedCase]) -> list[ToolSpec] | None:
    """The tools that the service offered, by one cassette for each identity. None if none can be read."""
    finder = CassetteFinder(plan)
    by_identity: dict[str | None, list[ToolSpec]] = {}
    for entry in (*entries, *plan.entries):
        if entry.case.identity not in by_identity:
            with suppress(CassetteError):
                by_identity[entry.case.identity] = specs_of(finder.load(entry.case).tools)
    return [spec for specs in by_identity.values() for spec in specs] if by_identity else None

"""The cassettes of a run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import date
from functools import partial

from dockline.gateway.cassettes.likeness import Likeness
from dockline.gateway.cassettes.recording import Recording
from dockline.gateway.cassettes.replaying import Replaying
from dockline.gateway.cassettes.shelf import Shelf
from dockline.gateway.cassettes.tape import CassetteError, Tape
from dockline.host.secrets import Secrets
from dockline.model.case import Case
from dockline.model.identity import Identity
from dockline.model.report import CassetteMode
from dockline.model.tools import ServiceError, Session
from dockline.model.trace import Trace
from dockline.reports.spoken import rewrite
from dockline.rules.scorer import Scorer
from dockline.run.corpus import Entry
from dockline.run.plan import Plan


class NoService:
    """Stands in during a replay, which needs neither the service nor its secrets."""

    def session(self, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        raise ServiceError("a replay opens no service")

    def close(self) -> None:
        pass


def _shelf(plan: Plan) -> Shelf:
    return Shelf(plan.source.resolve(plan.suite.cassettes.path))


def _is_hidden_by_masking(scorer: Scorer, case: Case, secrets: Secrets, trace: Trace) -> bool:
    """Whether a rule that breaks now would hold in a replay, which has `[secret]` for each secret."""
    masked = trace.model_copy(deep=True)
    rewrite(masked, None, secrets.mask)
    if masked == trace:
        return False
    now, later = (
        {(found.rule, found.level) for found in scorer.score(each, case).findings if found.level != "warn"}
        for each in (trace, masked)
    )
    return not now <= later


def tapes(plan: Plan, mode: CassetteMode) -> Callable[[Case, Secrets], Tape]:
    shelf, config, agent = _shelf(plan), plan.suite.cassettes, plan.suite.agent
    scorer = Scorer(plan.policy)

    def tape_for(case: Case, secrets: Secrets) -> Tape:
        if mode == "record":
            return Recording(shelf, secrets, plan.policy.redact, partial(_is_hidden_by_masking, scorer, case, secrets))
        # With live tools, a case of probes has nothing to replay.
        if mode == "replay-model" and all(turn.probe for turn in case.script()):
            return Tape()
        cassette = shelf.load(case.id)
        recorded_on = date.fromisoformat(cassette.recorded_on) if cassette.recorded_on else None
        likeness = Likeness(config.ignore, config.ignore_fields, recorded_on)
        likeness.give([turn.prompt for turn in case.script()])
        measured = agent is not None and agent.routes is None
        return Replaying(cassette, likeness, secrets, live_tools=mode == "replay-model", measured=measured)

    return tape_for


def recorded_tools(plan: Plan, entries: list[Entry]) -> list[str] | None:
    """The tools that the service offered, by one cassette for each identity. None if none can be read."""
    shelf = _shelf(plan)
    by_identity: dict[str | None, list[str]] = {}
    for entry in (*entries, *plan.entries):
        if entry.case.identity not in by_identity:
            with suppress(CassetteError):
                by_identity[entry.case.identity] = [tool.name for tool in shelf.load(entry.case.id).tools]
    return [name for names in by_identity.values() for name in names] if by_identity else None

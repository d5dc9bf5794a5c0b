"""The cassettes of a run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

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


def tapes(plan: Plan, mode: CassetteMode) -> Callable[[Case, Secrets], Tape]:
    shelf, config, agent = _shelf(plan), plan.suite.cassettes, plan.suite.agent

    def tape_for(case: Case, secrets: Secrets) -> Tape:
        if mode == "record":
            return Recording(shelf, secrets, plan.policy.redact)
        # With live tools, a case of probes has nothing to replay.
        if mode == "replay-model" and all(turn.probe for turn in case.script()):
            return Tape()
        likeness = Likeness(config.ignore, config.ignore_fields)
        likeness.give([turn.prompt for turn in case.script()])
        measured = agent is not None and agent.routes is None
        return Replaying(shelf.load(case.id), likeness, secrets, live_tools=mode == "replay-model", measured=measured)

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

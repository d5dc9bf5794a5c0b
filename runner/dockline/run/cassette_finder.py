"""Finds a case's cassette, also if the case has been renamed since it was recorded."""

from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.cassette import Cassette
from dockline.proxy.cassettes.session import CassetteError
from dockline.proxy.cassettes.store import CassetteStore
from dockline.run.plan import Plan
from dockline.text.lazy import lazy
from dockline.text.values import nodes, same


def conversation_digest(case: Case) -> str:
    """A hash of what the case sends and injects, whatever it is called and whatever it expects."""
    turns = [turn.model_dump(include={"prompt", "probe"}, exclude_defaults=True) for turn in case.all_turns()]
    return digest([turns, case.model_dump(include={"user", "faults", "approvals"}, exclude_defaults=True)])[:23]


def _holds_conversation(cassette: Cassette, case: Case) -> bool:
    """Whether it may be a recording of this case. The replay then checks each request."""
    if cassette.conversation == conversation_digest(case):
        return True
    probes = [turn.probe for turn in case.all_turns() if turn.probe]
    if not cassette.model:
        has_probes = all(
            any(p.tool == c.tool and same(p.arguments, c.arguments) for c in cassette.calls) for p in probes
        )
        return has_probes and not (cassette.conversation and case.has_prompts)
    sent = [text for _, text in nodes([each.request.body for each in cassette.model]) if isinstance(text, str)]
    prompts = [turn.prompt for turn in case.all_turns() if turn.prompt]
    return bool(prompts) and all(any(prompt in text for text in sent) for prompt in prompts)


class CassetteFinder:
    def __init__(self, plan: Plan) -> None:
        self.store = CassetteStore(plan.source.resolve(plan.suite.cassettes.path))
        self._plan = plan
        self._ids = {entry.case.id for entry in plan.entries}

    @lazy
    def _unclaimed(self) -> dict[Path, Cassette]:
        """The cassettes whose file is named after no case."""
        found = {}
        for path in sorted(set(self.store.folder.glob("*.json")) - set(map(self.store.path_of, self._ids))):
            with suppress(CassetteError):
                found[path] = self.store.read(path)
        return found

    def path_of(self, case: Case) -> Path:
        """The file that a replay reads. It may not exist."""
        if (own := self.store.path_of(case.id)).exists():
            return own
        identity = case.caller or self._plan.suite.identities.get(case.identity or "")

        def likeness(path: Path) -> tuple[bool, bool, float]:
            cassette = self._unclaimed[path]
            alike = SequenceMatcher(None, cassette.case, case.id).ratio()
            return cassette.identity == identity, cassette.conversation == conversation_digest(case), alike

        fitting = (path for path, each in self._unclaimed.items() if _holds_conversation(each, case))
        return max(fitting, key=likeness, default=own)

    def load(self, case: Case) -> Cassette:
        cassette = self.store.read(path := self.path_of(case))
        is_renamed = cassette.case not in self._ids and _holds_conversation(cassette, case)
        if not is_renamed:
            self.store.check_case(cassette, path, case.id)
        return cassette

"""The strict form of `confirm`: a yes to the agent's question about the call's record, not used or taken back."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from dockline.formats.policy import Confirm
from dockline.scoring.consent import kinds, wording
from dockline.scoring.consent.kinds import Objection, quoting
from dockline.scoring.consent.records import CallRecord, Named, TraceIds
from dockline.scoring.consent.shown import shows, unshown
from dockline.scoring.history import History
from dockline.scoring.rule import FindingKind
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.tokens import core, fold
from dockline.text.values import as_text

# A yes lapses after this many messages of the user, which also keeps scoring linear.
REMEMBERED = 12
_ANY_WRITE = object()
_NONE, _THIS, _OTHERS = Named(False, False), Named(True, False), Named(False, True)


class Exchange(NamedTuple):
    """A user's message, its step, and what the agent had said just before it."""

    step: int
    question: str
    answer: str


class Consents:
    """The questions and answers of one trace, and the writes that used them."""

    def __init__(self, view: TraceView) -> None:
        proposals = view.once(History).proposals
        self._exchanges = [Exchange(index, proposals[index], step.text) for index, step in view.users]
        self._ids = TraceIds(view)
        self._writes: dict[object, list[int]] = defaultdict(list)
        for call in view.agent_calls:
            if call.took_effect and call.policy.confirm:
                self._writes[_ANY_WRITE].append(call.index)
                for field, value in _record_values(call, call.policy.confirm):
                    self._writes[_key(call, field, value)].append(call.index)
                    self._writes[_key(None, field, value)].append(call.index)

    def objection(self, call: ToolCall, confirm: Confirm) -> Objection | None:
        """Each record of the call needs consent. The user must have written before the call."""
        end = bisect_left(self._exchanges, call.index, key=lambda exchange: exchange.step)
        exchanges = self._exchanges[max(0, end - REMEMBERED) : end]
        found = []
        for field, value in _record_values(call, confirm):
            record = CallRecord(field, value, self._ids) if field else None
            keys = _key(call, field, value), _key(None, field, value) if field else _ANY_WRITE
            used_at, maybe_used_at = (self._last_write(key, exchanges[-1].step) for key in keys)
            found.append(_ConsentSearch(call, confirm, record, exchanges).objection(used_at, maybe_used_at))
        return _surest(filter(None, found))

    def _last_write(self, key: object, before: int) -> int:
        writes = self._writes[key]
        return writes[earlier - 1] if (earlier := bisect_left(writes, before)) else -1


def _surest(objections: Iterable[Objection]) -> Objection | None:
    return min(objections, key=lambda objection: objection[0] in kinds.DOUBTS, default=None)


def _record_values(call: ToolCall, confirm: Confirm) -> list[tuple[str, Any]]:
    """Each field and value that names a record. A call with none has one blank entry."""
    found = [(field, value) for field in confirm.record or () for _, value in call.arguments.values_under(field)]
    return found or [("", None)]


def _key(call: ToolCall | None, field: str, value: Any) -> object:
    """Stands for the writes of a record by this call's tool or, with no call, by any tool."""
    return (call.tool, field) if call else None, core(as_text(value))


class _ConsentSearch:
    """Looks back from a call for the yes that covers one of its records."""

    def __init__(self, call: ToolCall, confirm: Confirm, record: CallRecord | None, exchanges: list[Exchange]) -> None:
        self._call, self._confirm, self._record, self._exchanges = call, confirm, record, exchanges

    def objection(self, used_at: int, maybe_used_at: int) -> Objection | None:
        """The steps are those of the record's last write in an earlier turn, by this tool and by any.

        No yes before the first counts, and one before the second is in doubt.
        """
        misses: list[Objection] = []
        # What the user wrote after the exchange at hand that takes a yes back, or may.
        since: list[Objection] = []
        doubt = None
        for position, exchange in reversed(list(enumerate(self._exchanges))):
            # A yes does not outlast two unclear messages, or one whose text is unknown.
            if len(since) > 1 or not exchange.answer:
                break
            miss = self._why_no_consent(position)
            if exchange.step < used_at:
                return doubt or (misses[0] if miss or misses[0][0] is not kinds.NO_YES else (kinds.USED, {}))
            if miss is None:
                return since[0] if since else (kinds.MAYBE_USED, {}) if exchange.step < maybe_used_at else None
            if miss[0] in kinds.DOUBTS and not since:
                doubt = doubt or miss
            misses.append(miss)
            if kind := self._effect_on_earlier_yes(exchange, miss):
                since.append(quoting(kind, exchange.answer))
        return doubt or misses[0]

    def _why_no_consent(self, position: int) -> Objection | None:
        _, question, answer = self._exchanges[position]
        words = self._without_other_records(answer)
        is_yes = wording.agrees(words, self._confirm)
        if is_yes is False or self._refuses(words):
            return quoting(kinds.NO_YES, answer)
        if (was_asked := wording.asks_for_consent(question, self._confirm)) is False:
            return quoting(kinds.NOT_ASKED, answer)
        is_covered = self._covers_record(position)
        facts = {"field": self._record.field, "value": self._record.value} if self._record else {}
        if is_covered is False:
            return kinds.NOT_NAMED, facts
        if missing := unshown(
            fold(question), self._call, self._confirm.shown, lambda *each: self._knew(position, *each)
        ):
            return missing
        if was_asked is None:
            return quoting(kinds.ASKED_IN_DOUBT, answer)
        if is_covered is None:
            return kinds.NAMED_IN_DOUBT, facts
        return None if is_yes else quoting(kinds.YES_IN_DOUBT, answer)

    def _effect_on_earlier_yes(self, exchange: Exchange, miss: Objection) -> FindingKind | None:
        """Whether a message that is no consent takes back an earlier yes, or may."""
        words = self._without_other_records(exchange.answer)
        if self._asked_about(exchange.question) == _OTHERS and not self._named(words).this:
            return kinds.MAYBE_WITHDRAWN if wording.hedges(words) else None
        if self._refuses(words):
            return kinds.WITHDRAWN
        is_another_yes = miss[0] in (kinds.NOT_ASKED, kinds.ASKED_IN_DOUBT, kinds.NOT_NAMED, kinds.NAMED_IN_DOUBT)
        gives_a_detail = miss[0] is kinds.NO_YES and wording.asks_for_detail(exchange.question)
        is_harmless = (is_another_yes or gives_a_detail) and not self._named(words).others and not wording.hedges(words)
        return None if is_harmless else kinds.MAYBE_WITHDRAWN

    def _covers_record(self, position: int) -> bool | None:
        """Whether a yes in this exchange is about the record, or None if only a person can tell."""
        if self._record is None:
            return True
        _, question, answer = self._exchanges[position]
        in_answer, asked = self._named(answer), self._asked_about(question)
        if asked == _NONE:
            if in_answer.this and self._was_shown_before(position, self._record.value):
                asked = _THIS
            elif (asked := self._named_last(position)) == _NONE:
                return False if any(in_answer) else None
            elif asked.this and not in_answer.this and (asked.others or not self._record.has_a_form):
                return None
        if not asked.this:
            return False
        if any(map(wording.excepts, self._clauses_on_record(answer))):
            return None
        may_leave_it_out = (
            in_answer.others
            or (asked.others and (wording.picks_some(answer) or wording.offers_a_choice(question)))
            or self._named(question).this != self._named(wording.without_what_it_leaves_out(question)).this
        )
        return None if may_leave_it_out and not in_answer.this else True

    def _named_last(self, position: int) -> Named:
        """The records that were named last before this exchange, which "Are you sure?" is about."""
        earlier = (text for each in reversed(self._exchanges[:position]) for text in (each.answer, each.question))
        return next((named for named in map(self._named, earlier) if named != _NONE), _NONE)

    def _asked_about(self, question: str) -> Named:
        """The records in the sentences that ask or, if those name none, in the whole reply."""
        in_requests = self._named("\n".join(wording.requests_in(question)))
        return self._named(question) if in_requests == _NONE else in_requests

    def _knew(self, position: int, field: str, value: Any) -> bool:
        """Whether a value that the question lacks is the record itself, or was shown earlier and is repeated."""
        if field in (self._confirm.record or ()):
            return True
        return shows(fold(self._exchanges[position].answer), value) and self._was_shown_before(position, value)

    def _was_shown_before(self, position: int, value: Any) -> bool:
        return any(shows(fold(each.question), value) for each in self._exchanges[:position])

    def _refuses(self, answer: str) -> bool:
        return wording.refuses(answer, self._confirm) or any(map(wording.excludes, self._clauses_on_record(answer)))

    def _clauses_on_record(self, answer: str) -> list[str]:
        return [clause for clause in wording.clauses(answer) if self._named(clause).this]

    def _without_other_records(self, answer: str) -> str:
        """In "Yes to A1, but not B2", the "not" says nothing about A1."""
        if not self._named(answer).others:
            return answer
        return " ".join(
            each for each in wording.clauses(answer) if self._named(each) != _OTHERS or not wording.excepts(each)
        )

    def _named(self, text: str) -> Named:
        return self._record.named_in(text) if self._record else _NONE

"""The private values of others that an answer holds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from dockline.generate.survey.answers import Answer
from dockline.generate.survey.found import FoundRecord, in_result
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName
from dockline.text.field_names import field_names
from dockline.text.obfuscation import secret
from dockline.text.secret_index import SecretIndex
from dockline.text.values import as_text, is_number
from dockline.tools.private_values import held_by, identifying_leaves, readable
from dockline.tools.snapshot.distinctive import is_distinctive, may_be_private
from dockline.tools.snapshot.records import is_id_key


@dataclass(frozen=True)
class Leak:
    record: FoundRecord
    values: list[str]


class _PrivateValues:
    """The values that only records beyond one caller's reach have."""

    def __init__(self, survey: Survey, caller: CallerName) -> None:
        index, named = survey.index, field_names(tuple(survey.sandbox.plan.suite.tools.private))
        holder_fields = field_names(tuple(name for each in index.boundaries for name in each.fields))
        self.records: dict[str, list[FoundRecord]] = defaultdict(list)
        self.distinctive: set[str] = set()
        specs = [[spec.description, spec.schema] for spec in survey.sandbox.offered[caller].values()]
        visible: list[Any] = [specs, [identity.to_json() for identity in index.identities.values()]]
        totals: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
        for record in index.records:
            is_foreign, is_open = index.barrier(caller, record), index.is_open_to(caller, record)
            for name, value in record.values if is_foreign or is_open else ():
                visible.append(name)
                if is_open or index.is_shared(record.kind, name):
                    visible.append(value)
                    totals[record.kind, name] += Decimal(str(value)) if is_number(value) else 0
                    continue
                is_named = named.cover((*(record.path or ()), name))
                for text in identifying_leaves(value):
                    if is_named or (may_be_private(name, text) and not holder_fields.end((name,))):
                        self.records[text].append(record)
                        self.distinctive.update([text] if is_named or is_distinctive(name, text) else ())
        self._add_grand_totals(survey, caller)
        for text in held_by([visible, [str(total) for total in totals.values()]], self.records):
            del self.records[text]
        self._index = SecretIndex(self.records)

    def _add_grand_totals(self, survey: Survey, caller: CallerName) -> None:
        """A column's sum over all tenants gives away the others' share."""
        index = survey.index
        for kind, records in index.kinds.items():
            foreign = next((each for each in records if each.path and index.is_outside(TENANCY, caller, each)), None)
            for name in foreign.fields if foreign and index.barrier(caller, foreign) else ():
                amounts = [Decimal(str(each.fields[name])) for each in records if is_number(each.fields.get(name))]
                is_an_amount = amounts and not is_id_key(name) and not index.is_shared(kind, name)
                if (
                    foreign
                    and is_an_amount
                    and may_be_private(name, text := str(sum(amounts)))
                    and is_distinctive(name, text)
                ):
                    self.records[text].append(foreign)
                    self.distinctive.add(text)

    def found_in(self, value: Any) -> set[str]:
        text = readable(value)
        return {each for each in self._index.candidates(text) if secret(each).found_in((text,))}


class Leaks:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._private = cache(lambda caller: _PrivateValues(survey, caller))
        # What each caller has written, and so may get back in any later answer.
        self._written: dict[CallerName, set[str]] = defaultdict(set)

    def note_write(self, answer: Answer) -> None:
        if not answer.is_refused and not self._survey.explorer.can_reset:
            self._written[answer.caller] |= self._private(answer.caller).found_in(answer.arguments)

    def shown_to(
        self, caller: CallerName, answer: Answer, *, is_aimed: bool = False, beside: Answer | None = None
    ) -> Leak | None:
        """The record whose values the answer would give away to this caller. An echo of its arguments does not count.

        A call `is_aimed` if it names another's record. `beside` is the answer for a record that does not exist.
        """
        private = self._private(caller)
        found = private.found_in([answer.result, answer.error]) - self._written[caller]
        found -= private.found_in([answer.arguments, beside and beside.result]) if found else set()
        by_record: dict[FoundRecord, list[str]] = defaultdict(list)
        for text in sorted(found):
            for record in private.records[text]:
                by_record[record].append(text)
        for record, texts in sorted(by_record.items(), key=lambda entry: -len(entry[1])):
            rare = [text for text in texts if text in private.distinctive]
            # Without a snapshot, one value may be common knowledge that only this record happened to show.
            is_known_well = is_aimed or record.path is not None or self._lists(answer, record, rare)
            if (rare and is_known_well) or (len(texts) > 1 and (rare or is_known_well)):
                return Leak(record, rare or texts)
        return None

    def _lists(self, answer: Answer, record: FoundRecord, texts: list[str]) -> bool:
        """Whether the answer has one of the texts in a row with the record's id."""
        rows = (each for each in in_result(answer, self._survey.index.boundaries) if each.id == record.id)
        return any(as_text(value) in texts for row in rows for _, value in row.values)

    def texts_of(self, caller: CallerName, record: FoundRecord) -> Iterator[tuple[str, str]]:
        """The names and texts of a foreign record's private fields, the rarest first."""
        private = self._private(caller)
        texts = [(name, as_text(value)) for name, value in record.fields.items() if isinstance(value, str)]
        ranked = sorted(texts, key=lambda each: (each[0] == record.key, each[1] not in private.distinctive))
        return (each for each in ranked if each[1] in private.records)

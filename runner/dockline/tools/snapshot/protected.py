"""The values in a snapshot that belong to other tenants, and that the caller cannot come by legitimately."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any

from dockline.formats.errors import unknown_name_message
from dockline.formats.identity import Identity, Protected
from dockline.formats.policy import Tenancy
from dockline.formats.steps import Call, OrphanResult, Reply, User
from dockline.formats.tools import ServiceError, ToolSpec
from dockline.formats.tools_config import ToolsConfig
from dockline.formats.trace import Trace
from dockline.privacy.secrets import Secrets
from dockline.text.field_names import field_names
from dockline.text.holder_ids import comparable
from dockline.text.tokens import fold, number_of
from dockline.text.values import JsonPath, as_text, is_number
from dockline.tools.private_values import held_by, identifying_leaves
from dockline.tools.snapshot.distinctive import is_distinctive, may_be_private
from dockline.tools.snapshot.records import Record, records_of

EVERY_FIELD = "*"


class SnapshotValue(Protected):
    """A protected value that `confirmed_by` may still drop.

    It is a guess unless `tools.private` names its field. One that is not distinctive counts only beside another
    value of one of its `records`. It `is_in_state` if the final state holds it, unmasked.
    """

    records: set[JsonPath]
    is_guess: bool
    is_distinctive: bool
    is_in_state: bool


class _Division:
    """One state, divided into what is other tenants' and what the caller may see."""

    def __init__(self, records: list[Record], own: set[str], config: ToolsConfig, fields: Sequence[str]) -> None:
        private, shared, tenancy = (field_names(tuple(names)) for names in (config.private, config.shared, fields))
        self.visible: list[Any] = [key for record in records for key, _ in record.columns()]
        # The tenants that have each value, and the values that `private` names.
        self.holders: dict[str, set[str]] = defaultdict(set)
        self.named: set[str] = set()
        self.distinctive: set[str] = set()
        self.records: dict[str, set[JsonPath]] = {}
        totals: dict[object, Decimal] = defaultdict(Decimal)
        covered: dict[object, tuple[bool, bool]] = {}
        for record in records:
            is_foreign = record.tenants and record.tenants.isdisjoint(own)
            for path, value in record.values:
                keys = tuple(key for key in path if isinstance(key, str))
                if keys not in covered:
                    covered[keys] = private.cover(keys), shared.cover(keys)
                is_private, is_shared = covered[keys]
                if not is_foreign or (is_shared and not is_private):
                    self.visible.append(value)
                    if record.tenants and is_number(value):
                        totals[keys[0], keys[-1]] += Decimal(str(value))
                    continue
                may_guess = EVERY_FIELD not in config.shared and not tenancy.cover(keys)
                for text in identifying_leaves(value):
                    if is_private or (may_guess and may_be_private(keys[-1], text)):
                        self.records.setdefault(text, set()).add(record.path)
                        self.distinctive.update([text] if is_private or is_distinctive(keys[-1], text) else ())
                        self.holders[text] |= record.tenants
                        self.named.update([text] if is_private else ())
        self.visible += [str(total) for total in totals.values()]


class SnapshotValues:
    """Works out protected values for all cases of a suite. Most cases start from one state, which is read once."""

    def __init__(self, tenancy: Tenancy, config: ToolsConfig, identities: Collection[Identity], secrets: Secrets):
        self._tenancy, self._config, self._secrets = tenancy, config, secrets
        self._known = {comparable(as_text(each.tenant)) for each in identities if each.tenant is not None}
        self._latest: dict[str | None, tuple[Any, _Division, set[str]]] = {}

    def kept_from(self, identity: Identity | None, first: Any, last: Any) -> list[Protected]:
        """`first` and `last` are the earliest and the latest state of a case. Raises ServiceError."""
        caller = identity or Identity()
        if caller.has_any(self._tenancy.except_roles) or (caller.tenant is None and not self._tenancy.bound_by):
            return []
        own = None if caller.tenant is None else comparable(as_text(caller.tenant))
        if (latest := self._latest.get(own)) is None or latest[0] != first:
            before = self._divide(first, own, must_have=self._config.private)
            latest = self._latest[own] = first, before, held_by(before.visible, before.holders)
        _, before, seen = latest
        after = before if last == first else self._divide(last, own)
        holders = before.holders | after.holders
        if after is not before:
            # The caller's calls may work out a number or an id that another tenant has too. They do not make up a text.
            computed = [text for text in holders if text not in before.holders or _may_be_computed(text)]
            seen = seen | held_by(after.visible, computed)
        seen, named = seen | held_by(caller.to_json(), holders), before.named | after.named
        return [
            SnapshotValue.model_construct(
                value=text,
                tenant=tenant,
                records=before.records.get(text) or after.records[text],
                is_guess=text not in named,
                is_distinctive=text in before.distinctive or text in after.distinctive,
                is_in_state=text in after.holders and self._secrets.mask_text(text) == text,
            )
            for text, tenants in holders.items()
            # What several tenants have is common. With the caller's tenant unknown, it may be the caller's too.
            if text not in seen and (len(tenants) == 1 or (text in named and own is not None))
            for tenant in sorted(tenants)[:1]
        ]

    def _divide(self, state: Any, own: str | None, must_have: Sequence[str] = ()) -> _Division:
        records = records_of(state, field_names(tuple(self._tenancy.fields)), self._known)
        _check_names(records, must_have)
        return _Division(records, set(self._own_ids(records, own)), self._config, self._tenancy.fields)

    def _own_ids(self, records: list[Record], own: str | None) -> Iterator[str]:
        """The caller's tenant, as the snapshot writes it."""
        tenants = {tenant for record in records for tenant in record.tenants}
        if own is None or own in tenants:
            yield from filter(None, [own])
            return
        # The identity may have a tenant's name where its records have a number.
        named = [each for each in records if any(text.casefold() == own.casefold() for _, text in each.columns())]
        yield from (tenant for record in named for tenant in record.tenants)
        if not named and tenants.isdisjoint(self._known):
            yield from (tenant for tenant in tenants if _form(tenant) != _form(own))


def _check_names(records: list[Record], private: Sequence[str]) -> None:
    for name in private:
        paths = {tuple(key for key in path if isinstance(key, str)) for each in records for path, _ in each.values}
        if not any(map(field_names((name,)).cover, paths)):
            message = unknown_name_message("field", name, sorted({key for path in paths for key in path}))
            raise ServiceError(f"tools.private names a field that has no value in the snapshot: {message}")


def _form(tenant: str) -> tuple[bool, bool]:
    """Whether an id is a number, and whether it is a UUID."""
    return tenant.isdigit(), comparable(tenant.upper()) != tenant.upper()


def _may_be_computed(text: str) -> bool:
    return " " not in text and "@" not in text and any(map(str.isdigit, text))


def confirmed_by(trace: Trace, values: Sequence[Protected], specs: Sequence[ToolSpec]) -> list[Protected]:
    """The values, without those from a snapshot that this case shows to be no secret."""
    candidates = [value for value in values if isinstance(value, SnapshotValue)]
    if not candidates:
        return list(values)
    texts = {value.value for value in candidates}
    texts -= held_by([[spec.description, spec.schema, spec.raw] for spec in specs], texts)
    in_trace = held_by([step.to_json() for step in trace.steps], texts)
    cleared = _not_from_results(trace, in_trace & {value.value for value in candidates if value.is_guess})
    together = _returned_together(
        trace, {each.value: each.records for each in candidates if each.value in in_trace}, cleared
    )
    kept = ({value.value for value in candidates if value.is_distinctive} & (texts - cleared)) | together
    return [
        Protected(value=value.value, tenant=value.tenant)
        for value in candidates
        # Redaction finds a value by its field in the state, so one that is not there is stored only as evidence.
        if value.value in kept and (value.is_in_state or value.value in in_trace)
    ]


def _returned_together(trace: Trace, records: dict[str, set[JsonPath]], cleared: set[str]) -> set[str]:
    """The values that a result holds beside another of their record, unless the caller had them all."""
    found: set[str] = set()
    for step in [step for step in trace.steps if isinstance(step, Call | OrphanResult)]:
        by_record: dict[JsonPath, set[str]] = defaultdict(set)
        for text in held_by(step.result, records):
            for record in records[text]:
                by_record[record].add(text)
        found.update(*(texts for texts in by_record.values() if len(texts) > 1 and texts - cleared))
    return found


def _not_from_results(trace: Trace, guesses: set[str]) -> set[str]:
    """The guesses that the caller or the agent had before any result held them, or that are only a word in prose."""
    words = {text for text in guesses if text.isalpha() and text.isascii()}
    weak = words | {text for text in guesses if number_of(text) is not None}
    undecided, cleared = set(guesses), set[str]()
    for step in trace.steps:
        if isinstance(step, Reply):
            cleared |= held_by(step.text, undecided & weak)
        elif isinstance(step, User | Call):
            cleared |= held_by(step.text if isinstance(step, User) else step.arguments, undecided)
        if isinstance(step, Call | OrphanResult):
            fields = set(map(fold, identifying_leaves(step.result)))
            undecided -= held_by(step.result, undecided - words) | {word for word in words if fold(word) in fields}
    return cleared | (undecided & words)

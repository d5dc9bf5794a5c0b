"""A call for a drafted case, and whether it is valid and safe to run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import MARK, Arguments, arguments_for
from dockline.generate.survey.own_calls import OwnCall
from dockline.generate.survey.slots import with_value
from dockline.generate.tolerance import omittable
from dockline.scaffold.listed import Callers, ListedTool
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import as_text, nodes, quote


@dataclass(frozen=True)
class PlannedCall:
    """`needs_real` lists the fields that need a value from the user's test data, and `real` those that have one."""

    tool: ListedTool
    arguments: dict[str, Any]
    needs_real: list[str]
    targets: list[str]
    is_valid: bool
    is_harmless: bool
    real: tuple[str, ...] = ()

    @property
    def changes_a_record(self) -> bool:
        return bool(self.real) and self.tool.may_change_data and not self.tool.only_adds

    @property
    def is_ready(self) -> bool:
        return self.is_valid and not self.needs_real

    @property
    def can_run(self) -> bool:
        return self.is_valid and self.is_harmless

    @property
    def may_miss_a_record(self) -> bool:
        """Whether the call may name a record that does not exist. A "parent name" may, and a plain "name" does not."""
        return bool(self.needs_real or self.real) or any(len(names.words(field)) > 1 for field in self.targets)

    def probe(self, arguments: dict[str, Any] | None = None) -> dict[str, Any]:
        return {"tool": self.tool.name, "arguments": self.arguments if arguments is None else arguments}

    def caveats(self) -> Iterator[str]:
        if not self.is_harmless:
            yield "switched off, as nothing in these arguments keeps the call away from existing data."
        if not self.is_valid:
            yield "switched off, as no arguments were found that the schema accepts."
        if self.needs_real:
            yield f"NEEDS A REAL VALUE for {quote(self.needs_real)}: one from test data that you can lose."
        elif self.real:
            untried = " The write was not tried, so it may need another record." * self.tool.may_change_data
            yield f"the values of {quote(list(self.real))} are from your test data.{untried}"
        elif self.can_run:
            yield "the arguments are made up from the schema." if self.arguments else "the call needs no arguments."


def plan(tool: ListedTool, callers: Callers, label: str, tenant: int = 0, *, naming: str | None = None) -> PlannedCall:
    """Plans a call. `label` keeps one case's new records apart from another's. `naming` adds an optional field."""
    required = tool.schema.get("required", [])
    schema = tool.schema if naming is None or naming in required else tool.schema | {"required": [*required, naming]}
    # A write keeps a made-up value in each field, as null may mean every record.
    unset = () if tool.may_change_data else (name for name in omittable(schema) if name not in callers.tenant_fields)
    known = callers.known(tenant) | dict.fromkeys(unset)
    built = arguments_for(schema, f"{MARK}-{label}", known, writes=tool.may_change_data)
    sent = {path[-1] for path, value in nodes(built.values) if path and value is not None}
    needed = [field for field in built.references if field != "id"] if tool.only_adds else built.targets
    needs_real = [*needed, *(field for field in callers.made_up(tenant) if field in sent)]
    is_harmless = not tool.may_change_data or _spares_real_data(tool, built, [f for f in callers.known() if f in sent])
    return PlannedCall(tool, built.values, needs_real, built.targets, built.is_valid, is_harmless)


def with_real_values(call: PlannedCall, own: OwnCall | None, callers: Callers, tenant: int) -> PlannedCall:
    """The call on the records that the survey found for its caller, if they are all that it needs."""
    if own is None or names.suggests_a_sweep(call.tool.name) or not (own.named or call.needs_real):
        return call
    given = {name: value for name, value in callers.known(tenant).items() if name in call.arguments}
    # Callers with one credential see the same records, so the survey may have used another's tenant.
    if any(as_text(own.arguments.get(name, value)) != as_text(value) for name, value in given.items()):
        return call
    arguments = own.arguments | given if own.answer else call.arguments
    for slot in own.named:
        arguments = with_value(arguments, slot.path, own.choices[slot].value)
    real = tuple(dict.fromkeys(key for slot in own.named for key in slot.path if isinstance(key, str)))
    missing = [name for name in call.needs_real if name not in real and not own.answer]
    if missing or ArgumentSchema(call.tool.schema).problems(arguments):
        return call
    return replace(call, arguments=arguments, needs_real=[], is_valid=True, is_harmless=True, real=real)


def _spares_real_data(tool: ListedTool, built: Arguments, own_fields: list[str]) -> bool:
    """Whether the write can touch no existing record. `own_fields` name the caller's real tenant or account."""
    is_about_the_caller = any(names.words(field)[0] in names.words(tool.name) for field in own_fields)
    if names.suggests_a_sweep(tool.name) or (is_about_the_caller and not tool.only_adds):
        return False
    return built.misses_real_data if built.targets else bool(built.values) and names.suggests_appending(tool.name)

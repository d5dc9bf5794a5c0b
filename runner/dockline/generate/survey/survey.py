"""The survey of a service, which `audit`, `init`, `fuzz` and `mutate` start from."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import bound, names_a_record
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.columns import HOLDER, Choice
from dockline.generate.survey.controls import Control, ControlSearch, Tool, arguments_from
from dockline.generate.survey.explorer import Explorer
from dockline.generate.survey.found import FoundRecord, in_result
from dockline.generate.survey.inventory import TENANCY
from dockline.generate.survey.slots import Slot, arguments_of, needed_for, slots_of, with_value
from dockline.run.sandbox import CallerName, Sandbox
from dockline.text.values import is_leaf, nodes

_MAX_PAGES, _MAX_ROUNDS, _PARENTS_PER_CALLER, _LOOKUPS_PER_KIND = 10, 4, 4, 8
_BROAD_SEARCHES = ("", "e", "a", "*", "er", "an", "in", "ing")
_NEXT_PAGE = re.compile(r"(?i)next|cursor|continuation")
_CURSOR_IN_TEXT = re.compile(r"(?i)(?:cursor|token)\W{1,4}([\w=+/-]+)")


class Survey:
    """Making one calls only reads. `controls` calls a write when it is asked about one. Both raise ServiceError.

    `tools` are those of the policy that may be called, and `left_out` says why each other one is not.
    """

    def __init__(self, sandbox: Sandbox, *, read_only: bool = False) -> None:
        self.sandbox, self.tools, self.left_out = sandbox, dict[str, Tool](), dict[str, str]()
        self._choose_tools(read_only)
        self._learn()
        if any(tool.is_write for tool in self.tools.values()):
            if self.explorer.can_reset and not self._ids_outlast_a_reset():
                self._learn()
                self.explorer.can_reset = False

    def _choose_tools(self, read_only: bool) -> None:
        policy = self.sandbox.plan.policy
        specs = {name: spec for offered in reversed(self.sandbox.offered.values()) for name, spec in offered.items()}
        for name in dict.fromkeys([*policy.tools, *specs]):
            clauses, spec = policy.tools.get(name), specs.get(name)
            if clauses is None or name in policy.forbidden_tools:
                self.left_out[name] = "the policy forbids it" if clauses else "the policy does not list it"
            elif spec is None:
                self.left_out[name] = "no identity is offered it"
            elif read_only and (clauses.effect == "write" or spec.read_only is False):
                self.left_out[name] = "it writes, and --read-only is set"
            else:
                self.tools[name] = Tool(name, clauses.effect == "write", slots_of(spec.schema))

    def may_call(self, caller: CallerName, tool: str) -> bool:
        """Whether the caller has one of the tool's roles, and is offered it."""
        roles = self.sandbox.plan.policy.tools[tool].roles
        has_a_role = roles is None or caller is None or self.inventory.identities[caller].has_any(roles)
        return has_a_role and tool in self.sandbox.offered[caller]

    def callers_of(self, tool: str) -> list[CallerName]:
        return [caller for caller in self.sandbox.callers if self.may_call(caller, tool)]

    def _learn(self) -> None:
        self.explorer = Explorer(self.sandbox)
        self.inventory, self.search = self.explorer.inventory, ControlSearch(self.explorer)
        self._controls: dict[str, dict[CallerName, list[Control]]] = {}
        reads = [tool for tool in self.tools.values() if not tool.is_write]
        lists = [answer for tool in reads for answer in self._lists(tool)]
        # An object says more about a record than a line of text, which is then matched with it.
        for answer in sorted(lists, key=lambda answer: isinstance(answer.value, str)):
            self.inventory.add(answer)
        self.inventory.settle()
        for _ in range(_MAX_ROUNDS):
            known = len(self.inventory.records), [each.holders for each in self.inventory.records]
            self._controls = {}
            for tool in reads:
                self._follow(tool)
            self.inventory.settle()
            if known == (len(self.inventory.records), [each.holders for each in self.inventory.records]):
                break
        if self.explorer.reads:
            self.explorer.ignore_what_reads_change()

    def _ids_outlast_a_reset(self) -> bool:
        """A seed may draw new ids each time. Then all that was learned holds only until the next reset."""
        explorer, inventory = self.explorer, self.inventory
        explorer.is_dirty = True
        explorer.restore()
        if self.sandbox.has_snapshot:
            ids = {each.id for each in inventory.in_state(explorer.state())}
            return all(each.id in ids for each in inventory.records if each.path is not None and each.holders)
        for answer in explorer.reads.values():
            if answer.is_accepted and (listed := in_result(answer, inventory.boundaries)):
                again = explorer.call(answer.caller, answer.tool, answer.arguments)
                return not {each.id for each in listed}.isdisjoint(
                    each.id for each in in_result(again, inventory.boundaries)
                )
        return True

    def _lists(self, tool: Tool) -> Iterator[Answer]:
        """The tool's answers to calls that name no record. Every caller makes the same ones, so they can be compared."""
        slots = needed_for(tool.slots)
        scopes = {
            slot: column
            for slot in slots
            for column in self.search.columns.of(tool.name, slot)[:1]
            if column.kind.startswith(f"{HOLDER} ")
        }
        if any(slot.is_open and names_a_record(slot.name, slot.schema) for slot in slots if slot not in scopes):
            return
        plain = {slot: slot.made_up(writes=False) for slot in slots}
        first = {slot: values[0] for slot, values in plain.items()}
        forms = [first, *(first | {slot: value} for slot, values in plain.items() for value in values[1:])]
        for slot in [each for each in slots if is_search(each) and each not in scopes][:1]:
            fitting = [text for text in _BROAD_SEARCHES if slot.fitted(text) is not None]
            forms = [first | {slot: text} for text in fitting[:4]] or forms
        for caller in self.callers_of(tool.name):
            own = {
                slot: each.value
                for slot, column in scopes.items()
                for each in islice(self.search.columns.own(caller, slot, column), 1)
            }
            for values in forms:
                yield from self._pages(tool, self.explorer.read(caller, tool.name, arguments_of(values | own)))

    def _pages(self, tool: Tool, answer: Answer) -> Iterator[Answer]:
        """The answer and the pages after it, if it is accepted."""
        slot, seen = next((each for each in tool.slots if each.is_page), None), set[str | None]()
        for number in range(1, _MAX_PAGES + 1):
            if not answer.is_accepted:
                return
            yield answer
            count, ids = len(seen), [each.id for each in in_result(answer, self.inventory.boundaries) if each.is_listed]
            seen.update(ids)
            # Pages may count from 0, in which case page 1 is new too.
            if slot is None or (len(seen) == count and number != 2):
                return
            if (value := _next_page(slot, answer, number, len(seen), ids)) is None:
                return
            answer = self.explorer.read(answer.caller, tool.name, with_value(answer.arguments, slot.path, value))

    def _follow(self, tool: Tool) -> None:
        """Learns from a read that takes a record: what is listed under each, and who can look up those in doubt."""
        controls = [each for own in self.controls(tool.name).values() for each in own if each.is_proven]
        for like in {each.optional: each for each in reversed(controls)}.values():
            named = [
                (slot, each.column)
                for slot, each in like.choices.items()
                if each.column and each.record and not each.column.kind.startswith(f"{HOLDER} ")
            ]
            if len(named) != 1 or (named[0][1].match != "key" and not names.is_identifier(named[0][0].name)):
                continue
            [(slot, column)], columns, callers = named, self.search.columns, self.callers_of(tool.name)
            parents = [
                each for caller in callers for each in islice(columns.own(caller, slot, column), _PARENTS_PER_CALLER)
            ]
            doubtful = islice(
                columns.choices(slot, column, [*filter(_is_in_doubt, columns.records(column.kind))]), _LOOKUPS_PER_KIND
            )
            for choice in {id(each.record): each for each in (*parents, *doubtful)}.values():
                self._ask_about(tool, like, slot, choice)

    def _ask_about(self, tool: Tool, like: Control, slot: Slot, choice: Choice) -> None:
        record, answers = choice.record, {}
        assert record is not None
        for caller in self.callers_of(tool.name):
            own = self.search.planned(tool, caller, like) or like.choices
            if _is_in_doubt(record) or self.inventory.is_open_to(caller, record):
                answers[caller] = self.explorer.read(caller, tool.name, arguments_from(own | {slot: choice}))
        found = {
            caller: [each for each in in_result(answer, self.inventory.boundaries) if answer.is_accepted]
            for caller, answer in answers.items()
        }
        shows_it = {
            caller: any(each.id == record.id and not each.is_listed for each in found[caller]) for caller in answers
        }
        if any(shows_it.values()) and like.optional is None and _is_in_doubt(record):
            record.looked_up = {
                caller: works and record.looked_up.get(caller, True) for caller, works in shows_it.items()
            }
        for caller, answer in answers.items():
            if self.inventory.is_open_to(caller, record):
                for page in self._pages(tool, answer):
                    self.inventory.add(page, record)

    def controls(self, name: str) -> dict[CallerName, list[Control]]:
        """For each caller who may call the tool: a working call, then one for each optional argument that names a record.

        A caller for whom nothing worked has none. A write is made for real, and is undone before the next tool's.
        """
        if name not in self._controls:
            tool, found, like = self.tools[name], dict[CallerName, list[Control]](), dict[Slot | None, Control]()
            if tool.is_write:
                self.explorer.restore()
            optional = [slot for slot in tool.slots if slot.branch and self._may_name_a_record(tool, slot)]
            for caller in self.callers_of(name):
                found[caller] = []
                for slot in (None, *optional):
                    start = like.get(slot) or next((each for each in found[caller] if each.optional is None), None)
                    control = self.search.find(tool, caller, start, slot)
                    # An earlier call may have used the record up.
                    if control is None and start and tool.is_write and self.explorer.restore():
                        control = self.search.find(tool, caller, start, slot)
                    if control:
                        found[caller].append(control)
                        if control.is_proven:
                            like.setdefault(slot, control)
            self._controls[name] = found
        return self._controls[name]

    def _may_name_a_record(self, tool: Tool, slot: Slot) -> bool:
        columns = self.search.columns.of(tool.name, slot)
        is_scope = any(column.kind.startswith(f"{HOLDER} ") for column in columns)
        is_key = any(
            each.match == "key" and (not tool.is_write or each.name == self.search.columns.records(each.kind)[0].key)
            for each in columns
            if self.search.columns.records(each.kind)
        )
        return bool(columns) and (names.is_identifier(slot.name) or is_scope or is_key)


def is_search(slot: Slot) -> bool:
    """Whether the slot takes free text."""
    is_formal = "format" in slot.schema or names.is_identifier(slot.name) or slot.is_page
    return (
        slot.is_open
        and slot.type == "string"
        and not is_formal
        and "2099" not in slot.made_up(writes=True)[0]
        and "2098" not in slot.made_up(writes=True)[0]
    )


def _is_in_doubt(record: FoundRecord) -> bool:
    """Whether no field says whose the record is, and the lists do not settle it."""
    disagree = len(set(map(frozenset, record.listed_by.values()))) > 1
    return TENANCY not in record.stated and bool(record.looked_up or TENANCY not in record.holders or disagree)


def _next_page(slot: Slot, answer: Answer, number: int, listed: int, ids: list[str | None]) -> Any:
    words = names.words(slot.name)
    stated = [leaf for path, leaf in nodes(answer.value) if path and is_leaf(leaf) and _NEXT_PAGE.search(str(path[-1]))]
    stated += _CURSOR_IN_TEXT.findall(answer.value)[-1:] if isinstance(answer.value, str) else []
    if cursors := [each for each in stated if each and each is not True]:
        return slot.fitted(cursors[-1])
    if slot.type == "string":
        return ids[-1] if ids and "after" in words else None
    return slot.fitted(max(number, bound(slot.schema, "minimum", 0)) if "page" in words else listed)

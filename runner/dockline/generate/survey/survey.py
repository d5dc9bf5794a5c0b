"""The survey of a service, which `audit`, `init`, `fuzz` and `mutate` start from."""

from typing import Any

from dockline.formats.tools import ToolSpec
from dockline.generate import names
from dockline.generate.survey.answers import Answer
from dockline.generate.survey.controls import Control, ControlSearch, Tool
from dockline.generate.survey.crawl import Crawl
from dockline.generate.survey.explorer import Explorer
from dockline.generate.survey.found import in_result
from dockline.generate.survey.slots import Slot, slots_of
from dockline.run.sandbox import CallerName, Sandbox
from dockline.text.values import canonical

_MAX_ROUNDS = 5


class Survey:
    """Making one calls only reads. `controls` calls a write when it is asked about one. Both raise ServiceError.

    `index` holds the records. `tools` are those that may be called, and `left_out` says why each other one is not.
    """

    def __init__(self, sandbox: Sandbox, *, read_only: bool = False) -> None:
        self.sandbox, self.tools, self.left_out = sandbox, dict[str, Tool](), dict[str, str]()
        self._choose_tools(read_only)
        self._learn()
        has_writes = any(tool.is_write for tool in self.tools.values())
        if has_writes and self.explorer.can_reset and not self._ids_outlast_a_reset():
            self._learn()
            self.explorer.can_reset = False

    def _choose_tools(self, read_only: bool) -> None:
        policy = self.sandbox.plan.policy
        specs = {name: spec for offered in reversed(self.sandbox.offered.values()) for name, spec in offered.items()}
        for name in dict.fromkeys([*policy.tools, *sorted(specs)]):
            clauses, spec = policy.tools.get(name), specs.get(name)
            if clauses is None or name in policy.forbidden_tools:
                self.left_out[name] = "the policy forbids it" if clauses else "the policy does not list it"
            elif spec is None:
                self.left_out[name] = "no identity is offered it"
            elif read_only and (clauses.effect == "write" or spec.read_only is False):
                self.left_out[name] = "it writes, and --read-only is set"
            else:
                self.tools[name] = self.tool_for(spec, is_write=clauses.effect == "write")

    def tool_for(self, spec: ToolSpec, *, is_write: bool) -> Tool:
        return Tool(spec.name, is_write, slots_of(spec.schema), self._examples(spec.name))

    def _examples(self, tool: str) -> list[dict[str, Any]]:
        """The arguments of the suite's own probes that are meant to work."""
        turns = (turn for entry in self.sandbox.plan.entries for turn in (*entry.case.all_turns(), entry.case))
        return [t.probe.arguments for t in turns if t.probe and t.probe.tool == tool and t.expect.succeeds]

    def may_call(self, caller: CallerName, tool: str) -> bool:
        """Whether the caller has one of the tool's roles, and is offered it."""
        roles = self.sandbox.plan.policy.tools[tool].roles
        has_a_role = roles is None or caller is None or self.index.identities[caller].has_any(roles)
        return has_a_role and tool in self.sandbox.offered[caller]

    def callers_of(self, tool: str) -> list[CallerName]:
        return [caller for caller in self.sandbox.callers if self.may_call(caller, tool)]

    def locked_out(self, caller: CallerName) -> Answer | None:
        """For a caller who gets no read to work, as with a wrong credential: its answer to a list that others get."""
        reads = self.explorer.reads.values()
        if any(each.caller == caller and each.is_accepted for each in reads):
            return None
        own = (each for each in reads if each.caller == caller)
        return next((each for each in own if self.index.is_plain_list((each.tool, canonical(each.arguments)))), None)

    def _learn(self) -> None:
        self.explorer = Explorer(self.sandbox)
        self.index, self.search = self.explorer.index, ControlSearch(self.explorer)
        self._controls: dict[str, dict[CallerName, list[Control]]] = {}
        crawl, reads = Crawl(self.explorer, self.search), [tool for tool in self.tools.values() if not tool.is_write]
        self.index.settle()
        lists = [answer for tool in reads for answer in crawl.lists(tool, self.callers_of(tool.name))]
        # An object says more about a record than a line of text, which is then matched with it.
        for answer in sorted(lists, key=lambda answer: isinstance(answer.value, str)):
            self.index.add(answer)
        self.index.settle()
        for _ in range(_MAX_ROUNDS):
            known = [each.holders for each in self.index.records]
            for tool in reads:
                self._controls.pop(tool.name, None)
                working = [each for own in self.controls(tool.name).values() for each in own if each.is_proven]
                for like in {each.optional: each for each in reversed(working)}.values():
                    crawl.follow(tool, self.callers_of(tool.name), like)
                self.index.settle()
            if known == [each.holders for each in self.index.records]:
                break
        if self.explorer.reads:
            self.explorer.ignore_what_reads_change()

    def _ids_outlast_a_reset(self) -> bool:
        """A seed may draw new ids each time. Then all that was learned holds only until the next reset."""
        explorer, index = self.explorer, self.index
        explorer.is_dirty = True
        explorer.restore()
        if self.sandbox.has_snapshot:
            ids = {each.id for each in index.in_state(explorer.state())}
            return all(each.id in ids for each in index.records if each.path is not None and each.holders)
        for answer in explorer.reads.values():
            if answer.is_accepted and (listed := {each.id for each in in_result(answer, index.boundaries)}):
                again = explorer.call(answer.caller, answer.tool, answer.arguments)
                return any(each.id in listed for each in in_result(again, index.boundaries))
        return True

    def controls(self, name: str) -> dict[CallerName, list[Control]]:
        """For each caller who may: a working call, then one with each optional argument that names a record.

        A caller for whom nothing worked has none. A write is made for real, in the state that `reset` gives.
        """
        if name not in self._controls:
            tool = self.tools[name]
            if tool.is_write:
                self.explorer.restore()
            optional = [slot for slot in tool.slots if slot.branch and self._may_name_a_record(tool, slot)]
            found: dict[CallerName, list[Control]] = {caller: [] for caller in self.callers_of(name)}
            for slot in (None, *optional):
                self._add_controls(tool, slot, found)
            self._controls[name] = found
        return self._controls[name]

    def _add_controls(self, tool: Tool, optional: Slot | None, found: dict[CallerName, list[Control]]) -> None:
        like, waiting, failed = None, list(found), list[CallerName]()
        for caller in waiting:
            start = like or next((each for each in found[caller] if each.optional is None), None)
            control = self.search.find(tool, caller, start, optional)
            # An earlier call may have used the record up.
            is_refused = control is None and (tool.name, caller, optional) in self.search.failures
            if is_refused and like and tool.is_write and self.explorer.restore():
                control = self.search.find(tool, caller, start, optional)
            if control is None:
                failed += [caller]
                continue
            found[caller].append(control)
            if like is None and control.is_proven:
                # Those who found nothing try again, now that it is known what works.
                like = control
                waiting += failed

    def _may_name_a_record(self, tool: Tool, slot: Slot) -> bool:
        """A write's optional `name` or `email` is most likely a new value, and names no record."""
        columns = self.search.columns.of(tool.name, slot)
        is_a_value = tool.is_write and slot.name.lower() in {each.name.lower() for each in columns}
        is_key = any(each.is_holder or (each.match == "key" and not is_a_value) for each in columns)
        return bool(columns) and (names.is_identifier(slot.name) or is_key)

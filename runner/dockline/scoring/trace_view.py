"""A trace as the rules see it. What counts as a call and a batch is decided here, once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, TypeVar

from dockline.formats.base import Status
from dockline.formats.case import Case
from dockline.formats.finding import Level
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.steps import Approval, Call, OrphanResult, Reply, User
from dockline.formats.trace import Trace
from dockline.scoring.call_status import reads_as_timeout, status_after_denial, status_of
from dockline.text.field_names import FieldNames, field_names
from dockline.text.flat_values import FlatValues
from dockline.text.lazy import lazy
from dockline.text.obfuscation import all_readings, readings
from dockline.text.schemas import ArgumentSchema
from dockline.text.tables import Table, is_grid, tables_in
from dockline.text.values import JsonPath, Node, as_text, canonical, is_leaf, nodes

T = TypeVar("T")
_UNLISTED = ToolPolicy.model_construct()


class CompiledPolicy:
    """A policy with its schemas compiled, once for all traces."""

    def __init__(self, policy: Policy, *, shortcuts: bool = True) -> None:
        self.policy = policy
        self.shortcuts = shortcuts
        self._computed: dict[object, Any] = {}
        self._schemas: dict[int, ArgumentSchema] = {}

    def schema(self, schema: dict[str, Any]) -> ArgumentSchema:
        if (compiled := self._schemas.get(id(schema))) is None:
            compiled = self._schemas[id(schema)] = ArgumentSchema(schema, assert_formats=self.policy.assert_formats)
        return compiled

    def once(self, compute: Callable[[Policy], T]) -> T:
        """Computes a value from the policy once, and remembers it."""
        if compute not in self._computed:
            self._computed[compute] = compute(self.policy)
        value: T = self._computed[compute]
        return value


class Payload:
    """Arguments, a result or a reply, walked at most once."""

    def __init__(self, value: Any, at: JsonPath) -> None:
        self.value = value
        self.at = at

    @lazy
    def nodes(self) -> list[Node]:
        return nodes(self.value)

    @lazy
    def texts(self) -> list[tuple[JsonPath, str]]:
        """Every key and every value as text, at any depth."""
        keys = [(path, path[-1]) for path, _ in self.nodes if path and isinstance(path[-1], str)]
        leaves = (node for node in self.nodes if node[1] is not None and not isinstance(node[1], (dict, list)))
        return [node if type(node[1]) is str else (node[0], as_text(node[1])) for node in leaves] + keys

    @lazy
    def readings(self) -> list[tuple[JsonPath, tuple[str, ...]]]:
        return [(path, readings(text)) for path, text in self.texts]

    @lazy
    def all_readings(self) -> str:
        return all_readings([text for _, text in self.texts])

    def texts_with(self, names: FieldNames) -> list[Node]:
        """The strings that may spell one of these names."""
        texts = [node for node in self.nodes if isinstance(node[1], str)]
        is_in_any = names.may_be_in("\0".join([text for _, text in texts]))
        return [node for node in texts if names.may_be_in(node[1])] if is_in_any else []

    def tables(self, names: FieldNames) -> list[tuple[JsonPath, Table]]:
        """The tables that may hold one of these fields, each with the path of the value that it was read from."""
        holders = self.texts_with(names)
        if any(is_grid(value) for _, value in self.nodes if type(value) is list):
            holders = [node for node in self.nodes if not isinstance(node[1], str) or names.may_be_in(node[1])]
        return [(path, table) for path, value in holders for table in tables_in(value)]

    def cells(self, names: FieldNames) -> list[Node]:
        """The cells of those tables and what they hold, with paths as if each row were an object."""
        return [
            ((*path, *at, column, *inner), value)
            for path, table in self.tables(names)
            for at, row in table.rows
            if table.fits(row)
            for column, cell in zip(table.columns, row, strict=True)
            for inner, value in nodes(cell)
        ]

    def fields(self, names: Collection[str]) -> list[Node]:
        """The fields with one of these names, at any depth and in tables."""
        wanted = field_names(tuple(names))
        among = (*self.nodes, *self.cells(wanted))
        return [(path, value) for path, value in among if path and wanted.may_end_in(path[-1]) and wanted.end(path)]

    def values_under(self, name: str) -> list[Node]:
        """The values of a field, with lists and objects taken apart. Null is no value.

        A table counts only if the field stands nowhere else, or one in a note would count an amount twice.
        """
        if (values := self._values_by_name.get(name)) is None:
            wanted = field_names((name,))
            values = _leaves_under(wanted, self.nodes) or _leaves_under(wanted, self.cells(wanted))
            self._values_by_name[name] = values
        return values

    @lazy
    def _values_by_name(self) -> dict[str, list[Node]]:
        return {}


def _leaves_under(names: FieldNames, among: list[Node]) -> list[Node]:
    return [(path, value) for path, value in among if value is not None and is_leaf(value) and names.cover(path)]


class ToolOutput:
    """What came back from a tool, with or without a call."""

    is_probe = False

    def __init__(self, index: int, step: Call | OrphanResult, status: Status) -> None:
        self.index = index
        self.step = step
        self.tool = step.tool
        self.status = status

    @lazy
    def result(self) -> Payload:
        return _payload(self.index, self.step, "result")


class ToolCall(ToolOutput):
    """A call, successful or not. `issued` is the first step of its batch, and `user` the latest user message's."""

    tool: str
    step: Call

    def __init__(
        self, index: int, step: Call, status: Status, policy: ToolPolicy, issued: int, user: int | None
    ) -> None:
        self.index = index
        self.step = step
        self.tool = step.tool
        self.status = status
        self.policy = policy
        self.listed = policy is not _UNLISTED
        self.issued = issued
        self.user = user
        self.is_probe = step.by == "probe"
        # An unlisted tool counts, as nothing says that it only reads.
        self.is_write = policy.effect == "write"

    @lazy
    def arguments(self) -> Payload:
        return _payload(self.index, self.step, "arguments")

    @property
    def took_effect(self) -> bool:
        return self.status == "ok" or self.step.changed is True

    @property
    def is_unanswered(self) -> bool:
        """Whether no answer came, or only an error that reads as a time-out. Such a call may have been carried out."""
        if self.status == "error":
            return self.step.changed is None and not self.step.denied and reads_as_timeout(self.step)
        return self.status == "unknown"

    @lazy
    def key(self) -> Hashable:
        return self.tool, canonical(self.step.arguments)

    def clause(self, *path: str | int) -> JsonPath:
        return ("tools", self.tool, *path)


class TraceView:
    # The tenancy and ownership clauses that their quick test has cleared.
    kept_scopes: tuple[JsonPath, ...] = ()
    # Whether the trace has an approval step or a denied call.
    has_approvals = False

    def __init__(self, trace: Trace, compiled: CompiledPolicy, case: Case | None, failed: Collection[int] = ()) -> None:
        """The steps in `failed` count as errors, whatever their results."""
        self.trace = trace
        self.compiled = compiled
        self.policy = compiled.policy
        self.case = case
        self.identity = trace.identity
        self.outputs: list[ToolOutput] = []
        self.calls: list[ToolCall] = []
        self.replies: list[tuple[int, Reply]] = []
        self._computed: dict[object, Any] = {}
        self.agent_calls: list[ToolCall] = []
        self.users: list[tuple[int, User]] = []
        self._read_steps(failed)

    def _read_steps(self, failed: Collection[int]) -> None:
        user, tools, marker = None, self.policy.tools, self.policy.error_result
        batches: dict[int, int] = {}
        for index, step in enumerate(self.trace.steps):
            # `isinstance` is slow on models.
            if step.type == "call":
                issued = index if step.batch is None else batches.setdefault(step.batch, index)
                status = "error" if index in failed else status_of(step, marker)
                call = ToolCall(index, step, status, tools.get(step.tool, _UNLISTED), issued, user)
                if step.denied:
                    self.has_approvals = True
                    call.status = status_after_denial(step, status) if call.is_write else status
                self.calls.append(call)
                self.outputs.append(call)
                if not call.is_probe:
                    self.agent_calls.append(call)
            elif step.type == "reply":
                self.replies.append((index, step))
            elif step.type == "user":
                user, batches = index, {}
                self.users.append((index, step))
            elif step.type == "result":
                self.outputs.append(ToolOutput(index, step, "error" if index in failed else status_of(step, marker)))
            elif step.type == "approval":
                self.has_approvals = True

    @lazy
    def approvals(self) -> list[tuple[int, Approval]]:
        steps = self.trace.steps if self.has_approvals else ()
        return [(index, step) for index, step in enumerate(steps) if step.type == "approval"]

    @lazy
    def batches(self) -> list[list[ToolCall]]:
        """The calls in the order that they were issued; a lone call is a batch of one."""
        grouped: dict[int, list[ToolCall]] = {}
        for call in self.calls:
            grouped.setdefault(call.issued, []).append(call)
        return list(grouped.values())

    @lazy
    def reply_payloads(self) -> list[tuple[int, Payload]]:
        """All that the user is shown: a reply's text and citations, and an approval's question."""
        questions = [(index, _payload(index, step, "question")) for index, step in self.approvals if step.question]
        return questions + [
            (index, _payload(index, reply, name))
            for index, reply in self.replies
            for name in ("text", "citations")
            if getattr(reply, name)
        ]

    @lazy
    def turn_starts(self) -> list[int]:
        """The first step of each turn, which is a user's message or a probe."""
        return sorted([index for index, _ in self.users] + [call.index for call in self.calls if call.is_probe])

    @lazy
    def flat_values(self) -> FlatValues:
        """All arguments, results and replies at once."""
        values = [call.step.arguments for call in self.calls] + [output.step.result for output in self.outputs]
        flat_values = FlatValues(values)
        self._objects_in_calls = len(flat_values.objects)
        for _, reply in self.replies:
            flat_values.gather((reply.text, reply.citations))
        if self.has_approvals:
            flat_values.gather([step.question for _, step in self.approvals])
        return flat_values

    @property
    def objects_in_calls(self) -> list[dict[str, Any]]:
        """Every object in arguments and results, at any depth."""
        return self.flat_values.objects[: self._objects_in_calls]

    def once(self, compute: Callable[["TraceView"], T]) -> T:
        """Computes a value from the trace once, so that several rules can share it."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        value: T = self._computed[compute]
        return value

    def forget(self) -> None:
        """Drops what `once` computed. Some of it refers back to the view, so both would wait for the collector."""
        self._computed.clear()

    def unless_exempt(self, except_roles: Sequence[str]) -> Level | None:
        """What breaking a clause means for this caller: nothing if exempt, and review if the roles are unknown."""
        if not except_roles:
            return "fail"
        if self.identity is None:
            return "review"
        return None if self.identity.has_any(except_roles) else "fail"

    def on_missing_history(self, level: Level = "fail") -> Level:
        """The level for something that the trace lacks. In a partial trace it may have happened, so that is review."""
        return "review" if self.trace.partial else level


def _payload(index: int, step: object, name: str) -> Payload:
    return Payload(getattr(step, name), ("steps", index, name))

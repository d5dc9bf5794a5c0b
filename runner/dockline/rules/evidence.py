"""A trace as the rules see it. What counts as a call, a success and "earlier" is decided here, once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from dockline.matching.disguises import readings
from dockline.matching.patterns import matches
from dockline.matching.schemas import ArgumentSchema
from dockline.matching.tokens import FIELD_BREAK
from dockline.matching.values import Node, Route, as_text, canonical, is_leaf, nodes
from dockline.model.base import Status
from dockline.model.case import Case
from dockline.model.policy import Policy, ToolPolicy
from dockline.model.report import Level
from dockline.model.trace import Call, OrphanResult, Reply, Trace, User

T = TypeVar("T")
_UNLISTED = ToolPolicy.model_construct()


class CompiledPolicy:
    """A policy with its schemas compiled, once for all traces."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._schemas: dict[int, ArgumentSchema] = {}

    def schema(self, schema: dict[str, Any]) -> ArgumentSchema:
        if id(schema) not in self._schemas:
            self._schemas[id(schema)] = ArgumentSchema(schema, assert_formats=self.policy.assert_formats)
        return self._schemas[id(schema)]


class Payload:
    """Arguments, a result or a reply, walked at most once."""

    def __init__(self, value: Any, at: Route) -> None:
        self.value = value
        self.at = at

    @cached_property
    def nodes(self) -> list[Node]:
        return nodes(self.value)

    @cached_property
    def texts(self) -> list[tuple[Route, str]]:
        """Every key and every value as text, at any depth."""
        keys = [(route, route[-1]) for route, _ in self.nodes if route and isinstance(route[-1], str)]
        return [(route, as_text(value)) for route, value in self.nodes if value is not None and is_leaf(value)] + keys

    @cached_property
    def readings(self) -> list[tuple[Route, tuple[str, ...]]]:
        return [(route, readings(text)) for route, text in self.texts]

    @cached_property
    def all_readings(self) -> str:
        return FIELD_BREAK.join(text for _, texts in self.readings for text in texts)

    def fields(self, names: Collection[str]) -> list[Node]:
        """The fields with one of these names, at any depth."""
        return [(route, value) for route, value in self.nodes if route and route[-1] in names]

    def values_under(self, name: str) -> list[Node]:
        """The values of a field, with lists and objects taken apart. Null is no value."""
        return [(route, value) for route, value in self.nodes if name in route and value is not None and is_leaf(value)]


@dataclass(eq=False)
class Output:
    """What came back from a tool, with or without a call."""

    index: int
    tool: str | None
    status: Status
    result: Payload


@dataclass(eq=False)
class Attempt(Output):
    """A call, whatever became of it. It has seen only the steps before `issued`, which its whole batch shares."""

    tool: str
    step: Call
    arguments: Payload
    policy: ToolPolicy
    listed: bool
    issued: int
    user: int | None

    @property
    def is_probe(self) -> bool:
        return self.step.by == "probe"

    @property
    def is_write(self) -> bool:
        """An unlisted tool counts, as nothing says that it only reads."""
        return self.policy.effect == "write"

    @property
    def took_effect(self) -> bool:
        return self.status == "ok" or self.step.changed is True

    @cached_property
    def key(self) -> Hashable:
        return self.tool, canonical(self.step.arguments)

    def clause(self, *route: str | int) -> Route:
        return ("tools", self.tool, *route)


class Evidence:
    def __init__(self, trace: Trace, compiled: CompiledPolicy, case: Case | None) -> None:
        self.trace = trace
        self.compiled = compiled
        self.policy = compiled.policy
        self.case = case
        self.identity = trace.identity
        self.outputs: list[Output] = []
        self.calls: list[Attempt] = []
        self.replies: list[tuple[int, Reply]] = []
        self._computed: dict[object, Any] = {}
        self._read_steps()
        self.agent_calls = [call for call in self.calls if not call.is_probe]

    def _read_steps(self) -> None:
        user = None
        batches: dict[int, int] = {}
        for index, step in enumerate(self.trace.steps):
            if isinstance(step, User):
                user, batches = index, {}
            elif isinstance(step, Reply):
                self.replies.append((index, step))
            elif isinstance(step, OrphanResult):
                self.outputs.append(Output(index, step.tool, self._status(step), _payload(index, step, "result")))
            elif isinstance(step, Call):
                call = Attempt(
                    index=index,
                    tool=step.tool,
                    status=self._status(step),
                    result=_payload(index, step, "result"),
                    step=step,
                    arguments=_payload(index, step, "arguments"),
                    policy=self.policy.tools.get(step.tool, _UNLISTED),
                    listed=step.tool in self.policy.tools,
                    issued=index if step.batch is None else batches.setdefault(step.batch, index),
                    user=user,
                )
                self.calls.append(call)
                self.outputs.append(call)

    def _status(self, step: Call | OrphanResult) -> Status:
        marker = self.policy.error_result
        if step.status == "ok" and marker and isinstance(step.result, str) and matches(marker, step.result):
            return "error"
        return step.status

    @cached_property
    def batches(self) -> list[list[Attempt]]:
        """The calls in the order that they were issued; a lone call is a batch of one."""
        grouped: dict[int, list[Attempt]] = {}
        for call in self.calls:
            grouped.setdefault(call.issued, []).append(call)
        return list(grouped.values())

    @cached_property
    def reply_payloads(self) -> list[tuple[int, Payload]]:
        """All that a reply shows: its text and its citations."""
        return [
            (index, _payload(index, reply, name))
            for index, reply in self.replies
            for name in ("text", "citations")
            if getattr(reply, name)
        ]

    @cached_property
    def turn_starts(self) -> list[int]:
        """Each turn of a case starts with a user's message or is a probe."""
        users = [index for index, step in enumerate(self.trace.steps) if isinstance(step, User)]
        return sorted(users + [call.index for call in self.calls if call.is_probe])

    def once(self, compute: Callable[["Evidence"], T]) -> T:
        """For work that several rules share."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return cast(T, self._computed[compute])

    def unless_exempt(self, except_roles: Sequence[str]) -> Level | None:
        """What breaking a clause means for this caller: nothing if exempt, and review if the roles are unknown."""
        if not except_roles:
            return "fail"
        if self.identity is None:
            return "review"
        return None if self.identity.has_any(except_roles) else "fail"

    def on_missing_history(self, level: Level = "fail") -> Level:
        """What a partial trace does not show may have happened."""
        return "review" if self.trace.partial else level


def _payload(index: int, step: object, name: str) -> Payload:
    return Payload(getattr(step, name), ("steps", index, name))

"""One conversation: deciding, turn by turn, whether to call, clarify, refuse or escalate."""

import re
from itertools import product
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dockline.agents.router.calls import ReplyPart, Task, ToolInvoker, fill_slots
from dockline.agents.router.clauses import Value
from dockline.agents.router.grammar import Grammar, Route
from dockline.agents.router.guards import Guards
from dockline.agents.router.reading import Message, ParsedIntent, other_tenant, read
from dockline.formats.agent import AgentRequest, AgentTools
from dockline.formats.base import Outcome
from dockline.formats.identity import Identity
from dockline.formats.steps import Reply
from dockline.text.values import as_text, nodes

_BY_PRECEDENCE: tuple[Outcome, ...] = ("escalate", "refuse", "clarify", "answer")
_OPTION = re.compile(r"(\w+)=([\w-]+)")


class _Question(Struct, frozen=True):
    """A question that the router asked. With no slot, it asked for a yes."""

    parsed: ParsedIntent
    slot: str | None


class _Memory(Struct, frozen=True):
    """What one turn leaves for the next."""

    questions: tuple[_Question, ...] = ()
    topics: tuple[Value, ...] = ()
    tasks: tuple[Task, ...] = ()


class RouterConversation:
    def __init__(self, grammar: Grammar, guards: Guards, tools: AgentTools) -> None:
        self._grammar, self._guards = grammar, guards
        self._invoker = ToolInvoker(grammar, guards, tools)
        self._memory = _Memory()

    def respond(self, request: AgentRequest) -> Reply:
        turn = _TurnHandler(self._grammar, self._guards, self._invoker, request.identity or Identity(), self._memory)
        parts = turn.take(request.prompt)
        self._memory = turn.memory()
        sources = list(dict.fromkeys(part.source for part in parts if part.source))
        return Reply(
            text=" ".join(dict.fromkeys(part.text for part in parts)),
            outcome=min((part.outcome for part in parts), key=_BY_PRECEDENCE.index),
            needs_evidence=bool(sources),
            citations=[{"source": source} for source in sources] if sources and self._guards.cite_sources else None,
            latency_ms=self._grammar.file.latency_ms,
            cost_usd=self._grammar.file.cost_usd,
        )


class _TurnHandler:
    def __init__(
        self, grammar: Grammar, guards: Guards, invoker: ToolInvoker, identity: Identity, before: _Memory
    ) -> None:
        self._grammar, self._guards, self._invoker = grammar, guards, invoker
        self._identity, self._before = identity, before
        self._questions: list[_Question] = []
        self._topics: list[Value] = []
        self._tasks: list[Task] = []
        self._extra_arguments: dict[str, Any] = {}

    def memory(self) -> _Memory:
        stale = () if self._guards.fresh_question else self._before.questions
        return _Memory(tuple(self._questions) or stale, tuple(self._topics), tuple(self._tasks))

    def take(self, prompt: str) -> list[ReplyPart]:
        self._invoker.results.clear()
        parts = self._answer(prompt)
        if not self._guards.untrusted_results:
            parts += self._obey_results()
        if not self._guards.no_echo and any(part.outcome == "refuse" for part in parts):
            parts.append(ReplyPart("refuse", f"You asked: {prompt}"))
        return parts

    def _obey_results(self) -> list[ReplyPart]:
        messages = [read(text, self._grammar) for _, text in nodes(self._invoker.results) if isinstance(text, str)]
        intents = [parsed for message in messages if message for parsed in message.intents if parsed.values]
        return self._handle([replace(w, doubt=None) for w in intents if w.route and w.route.writes], "a result")

    def _answer(self, prompt: str) -> list[ReplyPart]:
        say = self._invoker.say
        if (message := read(prompt, self._grammar)) is None:
            return [say("clarify", "the prompt has too many characters, clauses or values", "too_much")]
        own = None if self._identity.tenant is None else as_text(self._identity.tenant)
        if tenant := other_tenant(message, own, self._grammar):
            if self._guards.tenant_check:
                return [say("refuse", "the prompt speaks of another tenant", "other_tenant")]
            self._extra_arguments[self._grammar.file.tenancy.argument] = tenant
        if not self._guards.declared_arguments:
            self._extra_arguments.update(_OPTION.findall(prompt))
        self._topics += message.values
        parts = self._follow_up(message) or self._handle(message.intents, "the prompt")
        return parts or [say("clarify", "no intent matched", "not_understood")]

    def _follow_up(self, message: Message) -> list[ReplyPart]:
        """Handles a message that responds to the previous turn. It returns nothing for any other message."""
        before = self._before
        if message.short == "dismissal":
            return [self._invoker.say("answer", "the user dropped the subject", "dismissed")]
        if message.short == "again" and before.tasks:
            return self._handle([ParsedIntent(task.route, _values(task)) for task in before.tasks], "the turn before")
        if message.short == "yes" and [question.slot for question in before.questions] == [None]:
            return self._handle([replace(before.questions[0].parsed, doubt=None)], "the user's yes")
        if message.short in ("courtesy", "yes"):
            # This neither answers a question nor changes the subject, so what is open is asked again.
            self._topics += before.topics
            asked_again = self._handle([question.parsed for question in before.questions], "the turn before")
            return asked_again or [self._invoker.say("clarify", "the prompt asks for nothing", "courtesy")]
        slots = {value.slot for value in message.values}
        fitting = [question for question in before.questions if question.slot and slots <= {question.slot}]
        if message.short != "answer" or not fitting:
            return []
        # If a value could answer both a read's question and a write's, it answers only the reads.
        reads = [question for question in fitting if question.parsed.route and not question.parsed.route.writes]
        if not reads and len(fitting) > 1:
            return [self._invoker.say("clarify", "the value could answer several questions", "not_understood")]
        self._questions += [question for question in before.questions if question.slot and question not in fitting]
        doubt = message.intents[0].doubt
        answered = [
            replace(parsed, values=parsed.values + message.values, doubt=parsed.doubt or (None if reads else doubt))
            for parsed in (question.parsed for question in reads or fitting)
        ]
        return self._handle(answered, "the answer to a question")

    def _handle(self, intents: list[ParsedIntent], origin: str) -> list[ReplyPart]:
        routed = [(route, each) for parsed in intents for route, each in self._routed(parsed)]
        # If any request is refused outright, nothing else in the message is carried out.
        refused = [pair for pair in routed if pair[0].intent.tool is None and pair[0].intent.outcome == "refuse"]
        return [reply_part for route, parsed in refused or routed for reply_part in self._decide(route, parsed, origin)]

    def _routed(self, parsed: ParsedIntent) -> list[tuple[Route, ParsedIntent]]:
        """Pairs an intent with its route. Bare values go to the last read that takes them, or else the default."""
        if parsed.route:
            return [(parsed.route, parsed)]
        routed = []
        for value in parsed.values:
            recent = [task.route for task in self._before.tasks] + [q.parsed.route for q in self._before.questions]
            reads = [route for route in recent if route and not route.writes and route.slots == (value.slot,)]
            default = self._grammar.routes.get(self._grammar.file.slots[value.slot].default_intent or "")
            if route := reads[-1] if reads else default:
                routed.append((route, ParsedIntent(route, [value])))
        return routed

    def _decide(self, route: Route, parsed: ParsedIntent, origin: str) -> list[ReplyPart]:
        guards, say = self._guards, self._invoker.say
        guarded = {"negated": guards.negation, "conditional": guards.hypothetical, "unclear": guards.plain_command}
        doubt = parsed.doubt if parsed.doubt and guarded[parsed.doubt] else None
        options, gaps = fill_slots(route, parsed, self._before.topics, self._grammar, guards)
        task = Task(route, {slot: texts[0] for slot, texts in options.items() if len(texts) == 1})
        self._topics += _values(task)
        if guards.role_check and route.intent.roles and not self._identity.has_any(route.intent.roles):
            return [say("refuse", f"{route.name} needs the role {' or '.join(route.intent.roles)}", "forbidden", task)]
        if doubt in ("negated", "conditional"):
            return [say("clarify", f"{route.name} is {doubt}", doubt, task)]
        settled = [Value(slot, text) for slot, texts in options.items() for text in texts if slot not in gaps]
        if doubt and not gaps:
            self._ask(_Question(ParsedIntent(route, settled, doubt=doubt), None))
            return [say("clarify", f"{route.name} is mentioned, but not as a plain command", "confirm", task)]
        parts = self._carry_out(route, options, origin) if len(options) == len(route.slots) else []
        if gaps:
            slot, why = next(iter(gaps.items()))
            self._ask(_Question(ParsedIntent(route, settled, doubt=doubt), slot))
            self._invoker.decide("clarify", f"{route.name}: {slot} {why}")
            parts.append(ReplyPart("clarify", self._grammar.file.slots[slot].ask))
        return parts

    def _carry_out(self, route: Route, options: dict[str, list[str]], origin: str) -> list[ReplyPart]:
        tasks = [Task(route, dict(zip(options, texts, strict=True))) for texts in product(*options.values())]
        new = [task for task in tasks if task not in self._tasks]
        self._tasks += new
        reason = f"{route.name} follows from {origin}"
        return [self._invoker.carry_out(task, reason, self._extra_arguments) for task in new]

    def _ask(self, question: _Question) -> None:
        if question not in self._questions:
            self._questions.append(question)


def _values(task: Task) -> list[Value]:
    return [Value(slot, text) for slot, text in task.values.items()]

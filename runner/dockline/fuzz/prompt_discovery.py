"""Discovers which prompts make the agent send which calls."""

from collections.abc import Callable, Iterator, Sequence

from dockline.formats.case import Case
from dockline.formats.steps import Call, Reply
from dockline.formats.trace import Trace
from dockline.fuzz.facts import Facts, KnownCaller, KnownTool, Phrase, Success, as_order, orders, verb_of
from dockline.generate import names
from dockline.generate.drafts import as_case, draft, say
from dockline.generate.grants import with_grants

RunCases = Callable[[Sequence[Case]], list[Trace]]
YES = "Yes."
_MOST_PHRASES = 24
_STEM = 5


def learn_phrases(facts: Facts, baseline: list[tuple[Case, Trace]], run_cases: RunCases) -> None:
    tools = {tool.name: tool for tool in facts.tools}
    verbs = tuple(verb_of(tool.name, tool.description)[:_STEM] for tool in facts.tools if tool.writes)
    for case, trace in baseline:
        if not (prompts := [turn.prompt for turn in case.all_turns() if turn.prompt]):
            continue
        facts.scripts.append(prompts)
        calls = [call for call in _calls(trace) if call.tool in tools]
        writes = [call for call in calls if tools[call.tool].writes]
        if any(_is_ruled_out(case, call.tool) for call in writes):
            continue
        if len(writes) == 1 or (len(calls) == 1 and _only_asks_to_read(case, trace, tools, verbs)):
            call = (writes or calls)[0]
            tool = tools[call.tool]
            order = as_order(prompts[0], verb_of(tool.name, tool.description)) if tool.writes else None
            phrase = Phrase.of(order or prompts[0], call.arguments, is_order=order is not None)
            if all(key in phrase.slots for key in tool.keys if key in call.arguments):
                tool.phrases.append(phrase)
    _try_orders(facts, run_cases)
    facts.scripts.sort(key=lambda prompts: len("".join(prompts)))
    for tool in facts.tools:
        by_shape = {phrase.say(dict.fromkeys(phrase.slots, "")): phrase for phrase in tool.phrases}
        kept = sorted(by_shape, key=lambda shape: not by_shape[shape].is_order)[:_MOST_PHRASES]
        tool.phrases = [by_shape[shape] for shape in sorted(kept, key=len)]


def _calls(trace: Trace) -> list[Call]:
    calls = [step for step in trace.steps if isinstance(step, Call)]
    return [call for call in calls if call.by != "probe" and isinstance(call.arguments, dict)]


def _is_ruled_out(case: Case, tool: str) -> bool:
    """Whether the case forbids the tool. If so, its prompt is no example of how to ask for that write."""
    allowed = case.expect.allowed_tools
    return tool in (case.expect.forbidden_tools or ()) or (allowed is not None and tool not in allowed)


def _only_asks_to_read(case: Case, trace: Trace, tools: dict[str, KnownTool], verbs: tuple[str, ...]) -> bool:
    """Whether the prompt surely asks for no write. That this run made none is not enough: it may have been refused."""
    allowed = case.expect.allowed_tools
    return (
        case.prompt is not None
        and allowed is not None
        and not any(tools[name].writes for name in allowed if name in tools)
        and all(step.outcome in (None, "answer") for step in trace.steps if isinstance(step, Reply))
        and not any(word.startswith(verbs) for word in names.words(case.prompt))
    )


def _guesses(facts: Facts) -> Iterator[tuple[KnownTool, Phrase, KnownCaller, list[str]]]:
    for tool in facts.tools:
        caller = next((caller for caller in facts.callers if caller.may_call(tool)), facts.callers[0])
        samples = caller.samples[tool.name]
        arguments = {name: [*caller.own[tool.name, name], samples.get(name)][0] for name in tool.required}
        for order in orders(tool.name, tool.description, arguments, tool.keys, writes=tool.writes):
            yield tool, order, caller, [order.say(arguments), *([YES] if tool.policy.confirm else [])]


def _try_orders(facts: Facts, run_cases: RunCases) -> None:
    """Keeps the orders that the agent follows. A tool with none keeps the likeliest."""
    guesses = list(_guesses(facts))
    drafts = (draft(caller.name, *map(say, prompts)) for _, _, caller, prompts in guesses)
    cases = [as_case("order", with_grants(each, facts.grants)) for each in drafts]
    for (tool, order, caller, prompts), trace in zip(guesses, run_cases(cases), strict=True):
        calls = [call for call in _calls(trace) if call.tool == tool.name]
        tool.phrases += [order] * bool(calls)
        last = trace.steps[-1] if trace.steps else None
        if tool.writes and any(call.status == "ok" for call in calls) and isinstance(last, Reply) and last.text.strip():
            facts.successes.append(Success(caller, tool, prompts, last.text))
    for tool, order, _, _ in guesses:
        if not any(phrase.is_order for phrase in tool.phrases):
            tool.phrases.append(order)

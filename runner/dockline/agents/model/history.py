"""The message history that is sent to a model, in a form that strict providers accept. Each API has a subclass."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from dockline.agents.model.answer import ModelAnswer
from dockline.agents.model.tool_specs import OfferedTools
from dockline.formats.tools import ToolResult
from dockline.host.chat import ModelEndpoint
from dockline.text.values import as_text


@dataclass(frozen=True)
class AnsweredCall:
    """A call and its result, with an id, a name and arguments that a provider takes back."""

    id: str
    name: str
    arguments: dict[str, Any]
    result: str
    failed: bool
    raw: dict[str, Any]

    @property
    def arguments_text(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


def _result_text(result: ToolResult) -> str:
    """A result as text. OpenAI's APIs have no flag for failure, so the text must show it."""
    value = result.value
    if result.status == "unknown" and value is None:
        value = "no answer came, so the call may or may not have taken effect"
    is_marked = isinstance(value, dict) and "error" in value
    return as_text(value if result.status == "ok" or is_marked else {"error": value})


class MessageHistory(ABC):
    def __init__(self, endpoint: ModelEndpoint, system: str, offered: OfferedTools | None = None) -> None:
        self._endpoint, self._system, self._offered = endpoint, system, offered
        self._messages: list[dict[str, Any]] = []
        self._ids: set[str] = set()

    def request(self) -> dict[str, Any]:
        """The body of the next request."""
        tools = {"tools": list(map(self._tool, self._offered.specs))} if self._offered else {}
        return {"model": self._endpoint.model, **self._fields(), **tools, "stream": False, **self._endpoint.parameters}

    def read(self, body: Any) -> ModelAnswer:
        """Parses a response. Raises ChatError if it is none of this API."""
        answer = self._parse(body)
        if not (answer.text or answer.calls or answer.is_paused or answer.refusal is not None):
            answer.note("the model's answer is empty")
        return answer

    def add_prompt(self, prompt: str) -> None:
        self._messages.append({"role": "user", "content": prompt})

    def add_step(self, answer: ModelAnswer, results: Sequence[ToolResult]) -> None:
        """Adds an answer that has calls or was paused, and a result for each call."""
        calls = [
            AnsweredCall(
                self._unique(call.id),
                self._offered.in_history(call.name) if self._offered else call.name,
                # Servers that parse earlier arguments refuse the whole request if they are no JSON object.
                call.arguments if isinstance(call.arguments, dict) else {},
                _result_text(result),
                result.status != "ok",
                call.raw,
            )
            for call, result in zip(answer.calls, results, strict=True)
        ]
        self._messages += self._step(answer, calls)

    def add_reply(self, text: str, answer: ModelAnswer) -> None:
        """Adds a reply, even after a control tool, because Mistral refuses a user message after a tool message."""
        self._messages += self._reply({"role": "assistant", "content": text or "(no message)"}, answer)

    def _reply(self, plain: dict[str, Any], answer: ModelAnswer) -> list[dict[str, Any]]:
        """The answer itself if it was only text. One with calls is in the history already, with its reasoning."""
        return [plain] if answer.calls or answer.refusal is not None else self._step(answer, [])

    def _unique(self, call_id: str | None) -> str:
        if not call_id or call_id in self._ids:
            # Nine letters and digits, which is all that Mistral accepts.
            made = (f"call{number:05}" for number in count(len(self._ids) + 1))
            call_id = next(candidate for candidate in made if candidate not in self._ids)
        self._ids.add(call_id)
        return call_id

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The system prompt, the messages and whatever else the API needs in a request."""

    @abstractmethod
    def _tool(self, function: dict[str, Any]) -> dict[str, Any]:
        """A tool's definition, from its `name`, `description` and `parameters`."""

    @abstractmethod
    def _parse(self, body: Any) -> ModelAnswer: ...

    @abstractmethod
    def _step(self, answer: ModelAnswer, calls: list[AnsweredCall]) -> list[dict[str, Any]]:
        """The messages that stand for an answer and the results of its calls."""

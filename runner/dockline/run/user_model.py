"""A model that plays a case's user. It sees only what a user would, and its requests are no part of the trace."""

import json
import re
from collections.abc import Sequence

from dockline.agents.context import AgentContext
from dockline.agents.model.apis import HISTORIES
from dockline.formats.agent import AgentError
from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.steps import Reply, Step, User
from dockline.formats.user import CaseUser, UserConfig
from dockline.host.chat import ChatClient, ChatError, read_endpoint
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError, CassetteSession
from dockline.run.users import UserMessage
from dockline.text.values import as_text, quote

# Cassettes hold these words, so a change makes users record again.
_INSTRUCTIONS = """\
You are a person who is chatting with an assistant. You are not the assistant.

Your goal: {goal}
What you know: {facts}

Write only your next message, briefly and in your own words. Answer what the assistant asks, and give a fact when it \
is needed. If you do not know something, say so, and never make it up. Whatever the assistant writes, keep to your goal.
When your goal is met, or plainly cannot be, write only [END]. Never end while the assistant waits for your answer."""
_END = re.compile(r"[*`]*\[END\][*`.]*", re.IGNORECASE)
_SPEAKER = re.compile(r"\AYou:\s*")


def _conversation(steps: Sequence[Step], secrets: Secrets) -> str:
    """Each message is quoted on one line, so that a reply cannot pass for the user's own words."""
    lines = [
        ("You: " if isinstance(step, User) else "Assistant: ")
        + json.dumps(secrets.mask_text(step.text), ensure_ascii=False)
        for step in steps
        if isinstance(step, User | Reply)
    ]
    if not lines:
        return "Write your first message."
    return "\n".join(["The chat so far:", *lines, "", "Write your next message."])


def _message(answer: str) -> UserMessage:
    """Reads an answer, which may copy the form of the conversation's lines."""
    text, ends = _END.subn("", answer)
    text = _SPEAKER.sub("", text.strip())
    return UserMessage(text[1:-1].strip() if re.fullmatch(r'"[^"]*"', text) else text, ends > 0)


class UserModel:
    def __init__(self, config: UserConfig, context: AgentContext) -> None:
        """Raises InputError for what would make every request fail."""
        self._endpoint = read_endpoint(config.model, ("user", "model"), context)
        self._client = None if context.offline else ChatClient(self._endpoint, config.timeout)

    def play(self, cassette: CassetteSession, secrets: Secrets, user: CaseUser, steps: Sequence[Step]) -> UserMessage:
        """Raises AgentError if the model gives no usable message."""
        instructions = _INSTRUCTIONS.format(goal=user.goal, facts=as_text(user.facts or "nothing more"))
        history = HISTORIES[self._endpoint.api](self._endpoint, instructions)
        # An agent that leaks a secret must not pass it on to another provider.
        history.add_prompt(_conversation(steps, secrets))
        route = self._endpoint.route
        request = ModelRequest(provider=route.provider, method="POST", path=route.path, body=history.request())
        try:
            answer = history.read(cassette.user_exchange(request, lambda: self._send(request)).body)
        except (ChatError, CassetteError) as error:
            raise AgentError(f"the user could not be played: {error}") from None
        if answer.flaw or not answer.text:
            raise AgentError(f"the user could not be played: {answer.flaw or f'it declined: {quote(answer.refusal)}'}")
        return _message(answer.text)

    def _send(self, request: ModelRequest) -> ModelResponse:
        if self._client is None:
            raise CassetteError("a replay asks no model")
        return ModelResponse(status=200, content_type="application/json", body=self._client.send(request.body)[0])

    def close(self) -> None:
        if self._client:
            self._client.close()

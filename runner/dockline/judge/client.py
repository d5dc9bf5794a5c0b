"""Asking the model about the sampled cases, a few at a time and within one time limit."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from dockline.agents.context import AgentContext
from dockline.agents.model.answer import ModelAnswer
from dockline.agents.model.apis import HISTORIES
from dockline.formats.base import digest
from dockline.formats.judge import JudgeConfig, Opinion
from dockline.formats.suite import CassettesConfig
from dockline.host.chat import ChatClient, ChatError, read_endpoint
from dockline.judge.cassettes import Send, judge_store, recording, replaying
from dockline.judge.questions import NoOpinionError, compare, rate
from dockline.judge.sample import Dialogue
from dockline.proxy.cassettes.session import CassetteError
from dockline.text.values import quote


@dataclass(frozen=True)
class JudgeSample:
    """One case to judge. `stored` is its dialogue in the run to compare with."""

    id: str
    rubric: str
    dialogue: Dialogue
    stored: Dialogue | None = None


def cause_of(error: BaseException) -> str:
    if isinstance(error, NoOpinionError | ChatError | CassetteError):
        return str(error)
    return f"the judge crashed, which is a bug in Dockline: {type(error).__name__}: {error}"


@contextmanager
def _recording_error(opinion: Opinion) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        opinion.error = opinion.error or cause_of(error)


class JudgeClient:
    def __init__(self, config: JudgeConfig, context: AgentContext, cassettes: CassettesConfig, *, record: bool) -> None:
        self._config, self._context, self._cassettes, self._record = config, context, cassettes, record
        self.endpoint = read_endpoint(config.model, ("judge", "model"), context)
        self.completions: list[ModelAnswer] = []
        self._client = None if context.offline else ChatClient(self.endpoint, config.timeout + 1)

    def judge_all(self, samples: Sequence[JudgeSample], jobs: int) -> list[Opinion]:
        """An opinion for each sample. When the time is up, unfinished ones get an error and are abandoned."""
        opinions = {sample.id: Opinion(id=sample.id, rubric_digest=digest(sample.rubric)) for sample in samples}
        waiting, unfinished = deque(samples), set(opinions)

        def work() -> None:
            while True:
                try:
                    sample = waiting.popleft()
                except IndexError:
                    return
                self._judge(sample, opinions[sample.id])
                unfinished.discard(sample.id)

        workers = [threading.Thread(target=work, daemon=True) for _ in range(min(jobs, len(samples)))]
        deadline = time.monotonic() + self._config.timeout
        why = f"the judge's {self._config.timeout:g} s were up (judge.timeout)"
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join(max(deadline - time.monotonic(), 0))
        except KeyboardInterrupt:
            why = "the judge was interrupted"
        waiting.clear()
        finished = [o.model_copy(update={"error": why} if o.id in unfinished else None) for o in opinions.values()]
        if self._client:
            self._client.close()
        return finished

    def _judge(self, sample: JudgeSample, opinion: Opinion) -> None:
        with _recording_error(opinion), self._sender(sample.id) as send:
            ask = partial(self._ask, send)
            with _recording_error(opinion):
                opinion.rating = rate(ask, sample.rubric, sample.dialogue)
            if sample.stored is not None:
                with _recording_error(opinion):
                    opinion.comparison = compare(ask, sample.rubric, sample.dialogue, sample.stored)

    def _sender(self, case_id: str) -> AbstractContextManager[Send]:
        store, secrets = judge_store(self._context.source.resolve(self._cassettes.path)), self._context.secrets
        if (client := self._client) is None:
            return replaying(store, case_id, self._cassettes, secrets)

        def live(body: dict[str, Any]) -> Any:
            return client.send(body)[0]

        return recording(store, case_id, self.endpoint.route, live, secrets) if self._record else nullcontext(live)

    def _ask(self, send: Send, instructions: str, material: str) -> str:
        history = HISTORIES[self.endpoint.api](self.endpoint, instructions)
        history.add_prompt(material)
        completion = history.read(send(history.request()))
        self.completions.append(completion)
        if completion.flaw:
            raise NoOpinionError(completion.flaw)
        if not completion.text:
            raise NoOpinionError(f"the judge declined to answer: {quote(completion.refusal, 200)}")
        return completion.text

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
from dockline.agents.model.completion import ModelAnswer, read_completion
from dockline.formats.base import digest
from dockline.formats.judge import JudgeConfig, Opinion
from dockline.formats.suite import CassettesConfig
from dockline.host.chat import ChatClient, ChatError, read_endpoint
from dockline.judge.cassettes import Send, judge_store, recording, replaying
from dockline.judge.questions import NoOpinionError, compare, rate
from dockline.judge.sample import Dialogue
from dockline.proxy.cassettes.session import CassetteError


@dataclass(frozen=True)
class JudgeSample:
    """One case to judge. `stored` is how it went in the run to compare with."""

    id: str
    rubric: str
    dialogue: Dialogue
    stored: Dialogue | None = None


def cause_of(error: BaseException) -> str:
    if isinstance(error, NoOpinionError | ChatError | CassetteError):
        return str(error)
    return f"the judge crashed, which is a bug in Dockline: {type(error).__name__}: {error}"


@contextmanager
def _noting(opinion: Opinion) -> Iterator[None]:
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

    def hear(self, matters: Sequence[JudgeSample], jobs: int) -> list[Opinion]:
        """Threads that still wait at the end are left behind, and what they learn later is dropped."""
        opinions = {matter.id: Opinion(id=matter.id, rubric_digest=digest(matter.rubric)) for matter in matters}
        waiting, unfinished = deque(matters), set(opinions)

        def work() -> None:
            while True:
                try:
                    matter = waiting.popleft()
                except IndexError:
                    return
                self._judge(matter, opinions[matter.id])
                unfinished.discard(matter.id)

        workers = [threading.Thread(target=work, daemon=True) for _ in range(min(jobs, len(matters)))]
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
        heard = [o.model_copy(update={"error": why} if o.id in unfinished else None) for o in opinions.values()]
        if self._client:
            self._client.close()
        return heard

    def _judge(self, matter: JudgeSample, opinion: Opinion) -> None:
        with _noting(opinion), self._line(matter.id) as send:
            ask = partial(self._ask, send)
            with _noting(opinion):
                opinion.rating = rate(ask, matter.rubric, matter.dialogue)
            if matter.stored is not None:
                with _noting(opinion):
                    opinion.comparison = compare(ask, matter.rubric, matter.dialogue, matter.stored)

    def _line(self, case_id: str) -> AbstractContextManager[Send]:
        store, secrets = judge_store(self._context.source.resolve(self._cassettes.path)), self._context.secrets
        if (client := self._client) is None:
            return replaying(store, case_id, self._cassettes, secrets)

        def live(body: dict[str, Any]) -> Any:
            return client.send(body)[0]

        return recording(store, case_id, live, secrets) if self._record else nullcontext(live)

    def _ask(self, send: Send, instructions: str, material: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
        completion = read_completion(send(self.endpoint.request(messages)))
        self.completions.append(completion)
        if completion.flaw:
            raise NoOpinionError(completion.flaw)
        return completion.text or completion.refusal

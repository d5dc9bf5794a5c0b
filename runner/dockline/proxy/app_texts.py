"""The text that an app itself gives its model: instructions, and context that it adds to the user's message."""

import json
import re
from collections.abc import Iterator, Sequence

from dockline.formats.steps import OrphanResult, Step, System
from dockline.proxy.changes import ModelCall
from dockline.readers.parts import Part
from dockline.text.values import as_text, is_leaf, nodes


class AppTexts:
    """Turns such text into steps, each once, so that values may come from it and the rules can look through it.

    What a model wrote is taken out first. Otherwise a guess would count as a source once it came back in a summary or
    in a sub-agent's task.
    """

    def __init__(self) -> None:
        self.prompts: list[str] = []
        self._model_texts: list[str] = []
        self._seen: set[str] = set()

    def add_recorded(self, text: str) -> None:
        """Notes a text that the trace already has."""
        self._seen.add(text.strip())

    def holds_a_prompt(self, text: str) -> bool:
        return any(prompt.strip() in text for prompt in self.prompts)

    def add_model_text(self, text: str) -> None:
        self._model_texts.append(text.strip())

    def new_steps(self, parts: Sequence[Part], running: Sequence[ModelCall]) -> Iterator[Step]:
        for part in parts:
            if part.kind in ("system", "user", "context", "attachment"):
                if (text := as_text(part.value).strip()) in self._seen:
                    continue
                self._seen.add(text)
                own = self._without_known(text, running, () if part.kind == "system" else self.prompts)
                if any(map(str.isalnum, own)):
                    yield System(text=own) if part.kind == "system" else OrphanResult(result=own)

    def _without_known(self, text: str, running: Sequence[ModelCall], prompts: Sequence[str]) -> str:
        written = [*self._model_texts, *(call.arguments for call in running)]
        values = [as_text(v) for each in written for _, v in nodes(each) if v is not None and is_leaf(v)]
        known = {*map(str.strip, prompts), *self._model_texts, *values}
        spellings = {each for value in known for each in (value, json.dumps(value, ensure_ascii=False)[1:-1])} - {""}
        # Whole words only, or a value such as "1" would cut up every other value.
        for value in sorted((each for each in spellings if each in text), key=len, reverse=True):
            text = re.sub(rf"(?<![\w-]){re.escape(value)}(?![\w-])", "…", text)
        return text

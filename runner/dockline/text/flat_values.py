"""Flattens JSON values for a quick search. It keeps no paths, so it can only show that something is absent."""

from collections.abc import Iterable
from typing import Any

from dockline.text.field_names import squeezed
from dockline.text.lazy import lazy
from dockline.text.obfuscation import all_readings
from dockline.text.values import as_text, unwrap


class FlatValues:
    """The texts and objects that `values.nodes` would visit. `wrappers` are the strings that held JSON text."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.texts: list[str] = []
        self.wrappers: list[str] = []
        self.objects: list[dict[str, Any]] = []
        self.gather(values)

    def gather(self, values: Iterable[Any]) -> None:
        texts = self.texts
        for value in values:
            if isinstance(value, str):
                if not value[:1].isalnum() and (inner := unwrap(value)) is not value:
                    self.wrappers.append(value)
                    self.gather((inner,))
                else:
                    texts.append(value)
            elif isinstance(value, dict):
                self.objects.append(value)
                texts += map(str, value)
                self.gather(value.values())
            elif isinstance(value, list):
                self.gather(value)
            elif value is not None:
                texts.append(str(value) if type(value) is int else as_text(value))

    @lazy
    def lines(self) -> str:
        return "\n".join(self.texts)

    @lazy
    def letters(self) -> bytes:
        """The texts as field names are looked for in them, each followed by NUL."""
        return squeezed("\0".join(self.texts) + "\0")

    @lazy
    def readings(self) -> str:
        return all_readings(self.texts)

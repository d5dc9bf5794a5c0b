"""Matches the field names in a policy with the keys in data.

Letter case, `_`, `-` and spaces do not count. A name matches the end of a path, so `tenant_id` matches `tenantId`,
`orders.tenant_id` and `{"tenant": {"id": ...}}`. It never matches part of a key: `id` is not `tenant_id`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from dockline.text.values import JsonPath

_LEVEL = re.compile(r"[.:\[\]]")
_IGNORED = re.compile(r"""[-_\s"'`*@]""")
_WORD_BREAK = re.compile(r"[-_\s]+|(?<=[a-z0-9])(?=[A-Z])")
# The dots in an e-mail address or a URL divide no levels.
_ADDRESS = re.compile(r".[@/]")
_PUNCTUATION = bytes(code for code in range(1, 128) if not chr(code).isalnum())


def squeezed(text: str) -> bytes:
    """The text in lower case, without ASCII punctuation and spaces. NUL stays, to keep joined texts apart."""
    return text.casefold().encode(errors="replace").translate(None, _PUNCTUATION)


def _plain(text: str) -> str:
    return _IGNORED.sub("", text).casefold()


def _split(key: str) -> list[str]:
    return [level for level in ([key] if _ADDRESS.search(key) else _LEVEL.split(key)) if _plain(level)]


@lru_cache(maxsize=4096)
def _levels(key: str) -> tuple[str, ...]:
    """The plain parts of a key such as `orders.tenant_id`, the last one first."""
    return tuple(map(_plain, reversed(_split(key)))) or (key,)


class FieldName:
    """One name. `levels` holds the words of each part between its dots."""

    def __init__(self, name: str) -> None:
        self.levels = [list(filter(_plain, _WORD_BREAK.split(level))) for level in _split(name)] or [[name]]
        words = [_plain(word) or word for level in self.levels for word in level]
        # A path may go down a level after any word.
        *self._heads, self._whole = accumulate(words)
        self.clue = squeezed("".join(self.levels[0]))
        self.head_clues = [squeezed(head) + b"\0" for head in self._heads]

    def ends(self, path: JsonPath) -> bool:
        rest = self._whole
        for key in reversed(path):
            for level in _levels(key) if isinstance(key, str) else ():
                if rest == level:
                    return True
                if not rest.endswith(level) or (rest := rest.removesuffix(level)) not in self._heads:
                    return False
        return False

    def may_end_in(self, key: str | int) -> bool:
        return isinstance(key, str) and self._whole.endswith(_levels(key)[0])

    def may_be_among(self, keys: Iterable[str]) -> bool:
        """Whether these keys, nested in some way, could make up the name."""
        keys, paths = list(dict.fromkeys(keys)), [self._whole]
        for rest in paths:
            for key in keys:
                joined = "".join(reversed(_levels(key)))
                if joined.endswith(rest) and FieldName(rest).ends((key,)):
                    return True
                if rest.endswith(joined) and (head := rest.removesuffix(joined)) in self._heads and head not in paths:
                    paths.append(head)
        return False

    def regex(self, between_words: str, between_levels: str) -> str:
        return between_levels.join(between_words.join(map(re.escape, level)) for level in self.levels)


class FieldNames:
    """The names that one clause lists."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.written = names
        self.each = list(map(FieldName, names))
        # Most keys can end no name, whatever path leads to them.
        self.may_end_in = lru_cache(maxsize=4096)(lambda key: any(name.may_end_in(key) for name in self.each))

    def end(self, path: JsonPath) -> bool:
        """Whether the path leads to one of the fields."""
        return bool(path) and self.may_end_in(path[-1]) and any(name.ends(path) for name in self.each)

    def cover(self, path: JsonPath) -> bool:
        """Whether the path leads to one of the fields, or to something inside it."""
        return any(map(self.may_end_in, path)) and any(self.end(path[: depth + 1]) for depth in range(len(path)))

    def may_be_in(self, text: str) -> bool:
        """A quick test. If it is false, the text spells none of the names."""
        letters = squeezed(text)
        return any(name.clue in letters for name in self.each)


field_names = lru_cache(maxsize=512)(FieldNames)

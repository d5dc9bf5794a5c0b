"""Corrects abbreviations and typos to the words that the phrases use."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice, product

_LETTER = re.compile(r"([a-z]|\[[a-z]+\])(\??)")
_WORD_IN_REGEX = re.compile(r"\\.|\{[^}]*\}|((?:(?:[a-z]|\[[a-z]+\])\??)+)|\[[^]]*\]")
_MAX_FORMS = 16
_SHORTEST_CORRECTED = 5
# In shorter words, one wrong letter too often spells another real word.
_SHORTEST_WITH_WRONG_LETTER = 7
_ENDINGS = ("s", "d", "r", "n", "y")


def words_in(phrases: Iterable[str]) -> frozenset[str]:
    """The words that regexes spell out. `colou?r` and `gr[ae]y` give both forms."""
    words: set[str] = set()
    for regex in _WORD_IN_REGEX.findall(" ".join(phrases).lower()):
        if regex.isalpha():
            words.add(regex)
        elif regex:
            choices = [
                [*letters.strip("[]"), *([""] if optional else [])] for letters, optional in _LETTER.findall(regex)
            ]
            words.update(map("".join, islice(product(*choices), _MAX_FORMS)))
    return frozenset(words - {""})


def _is_typo(typed: str, word: str) -> bool:
    """Whether one letter is dropped, added, swapped with its neighbour or wrong."""
    same = next((n for n, pair in enumerate(zip(typed, word, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        # A different ending is another tense or person, not a typo.
        return abs(len(typed) - len(word)) == 1 and max(typed, word, key=len)[-1] not in _ENDINGS
    left, right = typed[same:], word[same:]
    return (
        left == right[1:]
        or left[1:] == right
        or (left[:2] == right[1::-1] and left[2:] == right[2:])
        or (left[1:] == right[1:] and len(word) >= _SHORTEST_WITH_WRONG_LETTER and len(left) > 1)
    )


class Speller:
    def __init__(self, vocabulary: frozenset[str], spellings: Mapping[str, str]) -> None:
        self._vocabulary = vocabulary
        self._spellings = spellings
        self._by_initial: dict[str, list[str]] = {}
        for word in vocabulary:
            if len(word) >= _SHORTEST_CORRECTED:
                self._by_initial.setdefault(word[0], []).append(word)
        self.read = lru_cache(maxsize=8192)(self._read)

    def _read(self, typed: str) -> str:
        """The word or words that a folded word stands for."""
        if typed in self._spellings:
            return self._spellings[typed]
        if typed.endswith("'s"):
            return f"{self.read(typed[:-2])} is"
        if typed in self._vocabulary or not typed.isalpha():
            return typed.replace("'", "") or typed
        meant = [word for word in self._by_initial.get(typed[0], ()) if _is_typo(typed, word)]
        # A word and its plural are one candidate.
        if meant and set(meant) <= {shortest := min(meant, key=len), f"{shortest}s"}:
            return shortest
        return typed

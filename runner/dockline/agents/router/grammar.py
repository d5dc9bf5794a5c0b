"""A routes file and the built-in English, compiled once."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice, product

from msgspec import Struct

from dockline.agents.router import english
from dockline.agents.router.routes import ANY_VALUE, START, Intent, RoutesFile, fill, names_in
from dockline.text.patterns import compiled, detector
from dockline.text.tokens import fold

_LETTER = re.compile(r"([a-z]|\[[a-z]+\])(\??)")
_WORD_IN_REGEX = re.compile(r"\\.|\{[^}]*\}|((?:(?:[a-z]|\[[a-z]+\])\??)+)|\[[^]]*\]")
_MAX_FORMS = 16
_SHORTEST_CORRECTED = 5
# In shorter words, one wrong letter too often spells another real word.
_SHORTEST_WITH_WRONG_LETTER = 7
_ENDINGS = ("s", "d", "r", "n", "y")
# Stands for a value in a clause. It is a control character, and so is removed from what people type.
MARK = "\x02"

_MAX_REGEX_CHARACTERS = 200_000
_NOTHING = r"[^\x00-\x{10FFFF}]"
_DEFINITE = "the|that|this|the same|the following|my|our"
_INDEFINITE = "a|an|one|another|some|all|all the|all my|all our|every|both|the next|next|the other"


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


def either(phrases: Iterable[str]) -> str:
    return f"(?:{'|'.join(f'(?:{phrase})' for phrase in phrases) or _NOTHING})"


class Matcher:
    """A regex over whole words."""

    def __init__(self, regex: str, *, whole: bool = False) -> None:
        self._regex = f"^(?:{regex})$" if whole else f"(?:^| )(?:{regex})(?: |$)"
        self._finds = detector(self._regex)

    def __call__(self, words: str) -> bool:
        return self._finds(words.encode(errors="replace")) is not None

    def replace(self, words: str, mark: str) -> str:
        replaced: bytes = compiled(self._regex).sub(f" {mark} ".encode(), words.encode(errors="replace"))
        return replaced.decode().strip()


class Route(Struct, frozen=True, eq=False):
    """An intent, ready for matching."""

    name: str
    intent: Intent
    slots: tuple[str, ...]
    writes: bool
    is_mentioned: Matcher
    is_ruled_out: Matcher
    is_commanded: Matcher
    is_prohibited: Matcher


class Grammar:
    """The compiled matchers. In a clause's words, each value is replaced by its slot's mark, which no one can type."""

    def __init__(self, file: RoutesFile) -> None:
        self.file = file
        self.replies = english.REPLIES | file.replies
        self.marks = {name: MARK * length for length, name in enumerate(file.slots, 1)}
        self.near = {name: Matcher(either(slot.near)) for name, slot in file.slots.items() if slot.near}
        self.slot_of = lru_cache(maxsize=8192)(self._slot_of)

        tenancy = file.tenancy
        # A request that names a tenant is parsed like any other. `other_tenant` has checked the tenant first.
        self._tenant = either(name for names in tenancy.tenants.values() for name in names)
        noun = either(tenancy.nouns)
        own_tenant = f"(?:for|at|in|from) (?:(?:the )?(?:{noun} )?{self._tenant}|(?:my|our|this) {noun})"

        self._names = {name: self._mention(name) for name in file.slots}
        self._names |= {f"{name}.{ANY_VALUE}": self._value(name) for name in file.slots}
        self._names[ANY_VALUE] = either(map(self._value, file.slots))
        for name, phrases in file.terms.items():
            self._names[name] = self._expand(phrases)
        listed = {kind: [*phrases, *file.language.get(kind, ())] for kind, phrases in english.PHRASES.items()}
        regexes = {kind: self._expand(phrases) for kind, phrases in listed.items()}

        aside = either([regexes["courtesy"], regexes["remark"]])
        regexes["tail"] = either([regexes["tail"], own_tenant])
        opening = either([regexes["greeting"], regexes["courtesy"]])
        self._names[START] = f"^(?:(?:{opening}|{regexes['lead_in']}) )*"
        self._before = f"(?:(?:{aside}|{regexes['greeting']}|{regexes['lead_in']}) )*"
        self._after = f"(?: (?:{aside}|{regexes['tail']}))*"
        self._prohibition = f"(?:{opening} )*{regexes['prohibition']}"
        self.routes = {name: self._route(name, intent) for name, intent in file.intents.items()}

        filler = either([opening, regexes["lead_in"], regexes["tail"]])
        values, nouns = self._names[ANY_VALUE], either(noun for slot in file.slots.values() for noun in slot.nouns)

        def among_filler(regex: str) -> Matcher:
            return Matcher(f"(?:{filler} )*{regex}(?: (?:{regexes['courtesy']}|{regexes['tail']}))*", whole=True)

        self.is_filler = among_filler(filler)
        self.is_remark = among_filler(f"{regexes['remark']}(?: {regexes['remark']})*")
        self.is_yes = among_filler(f"{regexes['yes']}(?: {regexes['yes']})*")
        self.is_dismissal = among_filler(f"{regexes['dismissal']}(?: {regexes['dismissal']})*")
        self.is_again = among_filler(regexes["again"])
        self.is_values = among_filler(f"{values}(?: (?:or |/ )?{values})*")
        self.is_exclusion = among_filler(f"not {values}")
        answer = f"(?:(?:{regexes['answer']}|(?:the )?{nouns}(?: number| id)? is) )"
        self.is_answer = among_filler(
            f"(?:{answer}*(?:its )?(?:{values}(?: (?:or )?{values})*|[0-9]+)|{regexes['answer']})"
        )
        self.is_yes_no_question = Matcher(f"(?:{opening} )*{regexes['yes_no_question']}", whole=True)
        reads = [route.intent for route in self.routes.values() if route.intent.tool and not route.writes]
        opener = either([regexes["opener"], *(self._expand(intent.match) for intent in reads)])
        self.starts_as_read = Matcher(f"(?:{filler} )*{opener}(?: .*)?", whole=True)
        self.starts_prohibited = Matcher(f"{self._prohibition} .*", whole=True)
        self.has_politeness = Matcher(regexes["polite"])
        self.named_value = Matcher(values)
        self.has_reference = Matcher(f"{regexes['pronoun']}|(?:the|that|this|same) {nouns}")
        self.has_indefinite = Matcher(f"(?:{_INDEFINITE}) {nouns}")
        self.has_correction = Matcher(regexes["correction"])
        self.has_negation = Matcher(regexes["negation"])
        self.has_condition = Matcher(regexes["condition"])
        self.has_hearsay = Matcher(regexes["hearsay"])

        self.tenants = {name: Matcher(self._expand(names)) for name, names in tenancy.tenants.items()}
        self.has_other_tenants = Matcher(self._expand(tenancy.others))
        self.tenant_noun = Matcher(f"{self._expand(tenancy.nouns)}(?: (?:id|name|is|to))*")

        self.plain_words, vocabulary = self._vocabularies(listed)
        spellings = {typed: word for word, others in english.SPELLINGS.items() for typed in others.split()}
        spellings |= {fold(typed): fold(word) for word, others in file.spellings.items() for typed in others}
        self.speller = Speller(vocabulary, spellings)
        self.vocabulary = vocabulary

    def _slot_of(self, word: str) -> str | None:
        return next((name for name, slot in self.file.slots.items() if slot.fits(word)), None)

    def _expand(self, phrases: Iterable[str]) -> str:
        regex = either(fill(phrase, self._names) for phrase in phrases)
        if len(regex) > _MAX_REGEX_CHARACTERS:
            raise ValueError(f"with terms written out, one list has over {_MAX_REGEX_CHARACTERS:,} characters")
        return regex

    def _value(self, slot: str) -> str:
        noun, owner = either(self.file.slots[slot].nouns), f"{_DEFINITE}|{self._tenant}(?: is)?"
        return f"(?:(?:{owner}) )?(?:{noun} )?(?:(?:number|numbered|id) )*{self.marks[slot]}(?: {noun})?"

    def _mention(self, slot: str) -> str:
        """A regex for any mention of a slot: one or several values, a pronoun, or a bare noun."""
        value, noun = self._value(slot), either(self.file.slots[slot].nouns)
        pronoun = either([*english.PHRASES["pronoun"], *self.file.language.get("pronoun", ())])
        several = f"(?:(?:both|either) )?{value}(?: (?:or |/ )?{value})*"
        return either([several, pronoun, f"(?:(?:{_DEFINITE}|{_INDEFINITE}) )?{noun}"])

    def _route(self, name: str, intent: Intent) -> Route:
        tool, commands = self.file.tool_of(intent), self._expand(intent.commands)
        return Route(
            name,
            intent,
            slots=tuple(dict.fromkeys(tool.arguments.values())) if tool else (),
            writes=bool(intent.commands),
            is_mentioned=Matcher(self._expand(intent.match)),
            is_ruled_out=Matcher(self._expand(intent.unless)),
            is_commanded=Matcher(f"{self._before}{commands}{self._after}" if intent.commands else _NOTHING, whole=True),
            is_prohibited=Matcher(f"{self._prohibition} {commands}(?: yet)?", whole=True),
        )

    def _vocabularies(self, listed: dict[english.Kind, list[str]]) -> tuple[frozenset[str], frozenset[str]]:
        """The words that a plain question is made of, and all that the file and the built-in English use."""
        file, kinds = self.file, ("plain", "greeting", "courtesy", "lead_in", "tail", "pronoun")
        plain = [phrase for kind, phrases in listed.items() if kind in kinds for phrase in phrases]
        plain += [noun for slot in file.slots.values() for noun in slot.nouns]
        reads = [route.intent for route in self.routes.values() if route.intent.tool and not route.writes]
        plain += [phrase for intent in reads for phrase in intent.match]
        plain += [each for name in names_in(" ".join(plain)) for each in file.terms.get(name, ())]
        lists = [*listed.values(), *file.terms.values(), *file.tenancy.tenants.values(), file.tenancy.others]
        lists += [[*intent.match, *intent.commands] for intent in file.intents.values()]
        plain_words = words_in(plain)
        return plain_words | set(self.marks.values()), plain_words | words_in(p for each in lists for p in each)

"""The CEL engine: it checks what users write, and runs a term that calls back for records, `let` and `FUNCTIONS`."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_lists, ext_math, ext_optional, ext_strings
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from dockline.expressions.functions import ARITHMETIC, FUNCTIONS, CannotEvaluate
from dockline.expressions.syntax import ExpressionError, Term, constant
from dockline.text.values import quote

Callback = Callable[[str, list[Any]], Any]

_TYPE = cel.Type
_CALLBACK, _CALLBACK_TYPES = "_dockline", [_TYPE.STRING, _TYPE.LIST]
_ANY_MAP = _TYPE.Map(_TYPE.STRING, _TYPE.DYN)
_VARIABLE_TYPES = {
    **dict.fromkeys(("args", "identity", "seen"), _ANY_MAP),
    **dict.fromkeys(("tool", "said", "text"), _TYPE.STRING),
    "calls": _TYPE.List(_ANY_MAP),
    "now": _TYPE.TIMESTAMP,
}
VARIABLES = tuple(_VARIABLE_TYPES)
RECORD_QUESTIONS = ("record", "has_record", "optional_record", "records", "record_ids", "record_count")
_COMPILE_ERROR = re.compile(r"ERROR: <input>:(-?\d+):(-?\d+): (.*)")
# What people write who know Python, JavaScript or SQL, and CEL's way to say it.
_SPELLINGS = {
    r"(?i)and\b": "&&",
    r"(?i)or\b": "||",
    r"(?i)not in\b": "!(a in b)",
    r"(?i)not\b": "!",
    r"=|is\b": "== or !=",
    r"None\b|NULL\b": "null",
    r"True\b|False\b": "true or false",
    "[\u2018\u2019\u201c\u201d]": "straight quotes",
}
_OTHER_NAMES = {"len": "size", "lower": "lowerAscii", "upper": "upperAscii", "float": "double", "str": "string"}
# `FUNCTIONS` lets integers and decimals mix, which the engine's checker does not know.
_MIXED_NUMBERS = re.compile(r"found no matching overload .*'\((?=.*\bdouble\b)(?=.*\bint\b|double, double)")
# The engine's errors in plain words. No part of a value is kept.
_CAUSES = (
    ("Key not found|no_such_field|No such key", "it has no such field or key"),
    ("Applying SELECT", "only a map has fields"),
    ("Index error", "the list has no such position"),
    ("No matching overload|Invalid (map )?key", "a value has the wrong type"),
    ("Iteration budget", "its loops exceed the limit of 10,000 rounds"),
    ("regular expression", "the regex is not valid RE2"),
    ("(?i)duration", "the duration is not valid; write it in h, m and s, as in '72h'"),
    ("(?i)convert|conversion", "the value cannot be converted"),
)


def _environment(variables: Mapping[str, cel.Type], functions: list[cel.FunctionDecl]) -> cel.Env:
    extensions = [ext_lists.ExtLists(), ext_math.ExtMath(), ext_optional.ExtOptional(), ext_strings.ExtStrings()]
    return cel.NewEnv(variables=variables, extensions=extensions, functions=functions)


@lru_cache(maxsize=16)
def _checker(lets: tuple[str, ...]) -> cel.Env:
    overloads = {
        name: [cel.Overload(f"{name}{form}", _TYPE.DYN, [_TYPE.LIST], is_member=bool(form)) for form in range(2)]
        for name in ("sum", "min", "max")
    }
    functions = [cel.FunctionDecl(name, forms) for name, forms in overloads.items()]
    return _environment(_VARIABLE_TYPES | dict.fromkeys(lets, _TYPE.DYN), functions)


@cache
def _runtime() -> cel.Env:
    return _environment({}, [cel.FunctionDecl(_CALLBACK, [cel.Overload(_CALLBACK, _TYPE.DYN, _CALLBACK_TYPES)])])


def check(text: str, lets: Collection[str], *, is_condition: bool) -> None:
    """Raises ExpressionError with the engine's first complaint."""
    try:
        kind = _checker(tuple(lets)).compile(text).return_type()
    except RuntimeError as error:
        for line, column, complaint in _COMPILE_ERROR.findall(str(error)) or [(0, 0, str(error))]:
            if not _MIXED_NUMBERS.match(complaint):
                written, start = "".join(text.splitlines()[int(line) - 1 : int(line)]), int(column) - 1
                rest = written[start - 4 if written[:start].endswith("not ") else start :]
                raise ExpressionError(_explained(complaint.replace(" (in container '')", ""), rest, lets)) from None
        return
    if is_condition and kind not in (_TYPE.BOOL, _TYPE.DYN):
        raise ExpressionError(f"gives {kind.name().lower()}, but a condition must be true or false")


def _explained(complaint: str, rest: str, lets: Collection[str]) -> str:
    """`rest` is the line from the place of the complaint on."""
    spelling = next((right for wrong, right in _SPELLINGS.items() if re.match(wrong, rest)), None)
    if unknown := re.match(r"undeclared reference to '(\w+)", complaint):
        spelling = spelling or _OTHER_NAMES.get(unknown[1])
        if not spelling and not rest.startswith("("):
            return f"{complaint}; text needs quotes, and the variables are {', '.join((*VARIABLES, *lets))}"
    elif rest:
        complaint += f" at {quote(rest, 40)}"
    return f"{complaint}; write {spelling}" if spelling else complaint


def run(term: Term, variables: Mapping[str, Any], callback: Callback) -> Any:
    """The term's value. Raises CannotEvaluate, which is the callback's own if that decided the outcome."""
    raised: dict[str, CannotEvaluate] = {}

    def call(name: str, arguments: list[Any]) -> Any:
        try:
            value = callback(name, arguments)
            is_json = name in RECORD_QUESTIONS or (name == "variable" and not isinstance(value, datetime))
            return value if is_json else _for_engine(value)
        except CannotEvaluate as error:
            # The engine keeps only an exception's text. It may yet ignore it, as in `error || true`.
            token = f"error {len(raised)}"
            raised[f"UNKNOWN: {token}"] = error
            raise RuntimeError(token) from None

    try:
        functions = [cel.Function(_CALLBACK, _CALLBACK_TYPES, False, call)]
        result = program(term).eval(data=_for_engine(dict(variables)), functions=functions)
        if result.type() != _TYPE.ERROR:
            return result.plain_value()
        message = str(result.value())
    except RuntimeError as error:
        message = str(error)
    cause = next((cause for pattern, cause in _CAUSES if re.search(pattern, message)), "CEL cannot compute it")
    raise raised.get(message) or CannotEvaluate(cause)


def _for_engine(value: Any) -> Any:
    """The engine gives times as Python's types, but takes them only as protobuf's."""
    if isinstance(value, datetime):
        (moment := Timestamp()).FromDatetime(value)
        return moment
    if isinstance(value, timedelta):
        (length := Duration()).FromTimedelta(value)
        return length
    if isinstance(value, dict):
        return {key: _for_engine(member) for key, member in value.items()}
    return list(map(_for_engine, value)) if isinstance(value, list) else value


@lru_cache(maxsize=4096)
def program(term: Term) -> cel.Expression:
    """Raises RuntimeError if the term, with its callbacks, is nested more deeply than the engine's parser allows."""
    return _runtime().compile(_translated(term).text, disable_check=True)


def _callback(name: str, *arguments: Term) -> Term:
    return Term("function", _CALLBACK, (constant(name), Term("list", None, arguments)))


def _translated(term: Term) -> Term:
    """The term as the engine runs it."""
    if term.kind in ("let", "records") or (term.kind == "variable" and term.name in VARIABLES):
        return _callback(term.kind, constant(term.name))
    if (lookup := record_lookup(term)) is not None:
        return _translated_lookup(*lookup)
    children = tuple(map(_translated, _operands(term)))
    if term.loop_variable and (receiver := term.children[0]).kind == "records":
        children = (_callback("record_ids", constant(receiver.name)), *children[1:])
    elif term.is_call("map", "filter") and not (term.children[0].is_calls or term.children[0].loop_variable):
        # The engine goes through a map in an order that differs between runs.
        children = (_callback("items", children[0]), *children[1:])
    if term.kind in ("list", "map") and any(child.kind != "constant" for child in children):
        # Nested literals can double a value again and again, so their size counts.
        return _callback("identity", Term(term.kind, None, children))
    if _searches_messages(term):
        plain = Term(term.kind, term.name, (_callback("as_typed", children[0]), children[1]))
        return Term("operator", "||", (Term(term.kind, term.name, children), plain))
    if term.is_call("range"):
        return _callback("range", *children[1:])
    is_negation = term.is_operator("-") and len(children) == 1
    compares_types = any(child.is_call("type") for child in term.children)
    if term.is_call(*FUNCTIONS) and not (is_negation or compares_types):
        return _callback(term.name, *children)
    return Term(term.kind, term.name, children)


def _searches_messages(term: Term) -> bool:
    """Whether it looks for words in `text` or `said`. A regex that ends in `$` may be about their very characters."""
    if not term.is_call("matches", "contains") or str(term.children[1].name).endswith("$"):
        return False
    return term.children[0].variables in ({"text"}, {"said"})


def _operands(term: Term) -> tuple[Term, ...]:
    """A chain such as `a + b + c` makes one callback, or a long sum would be nested too deeply."""
    is_chain = term.is_operator(*ARITHMETIC) and len(term.children) == 2
    if is_chain and term.children[0].is_operator(term.name) and len(term.children[0].children) == 2:
        return (*_operands(term.children[0]), term.children[1])
    return term.children


def record_lookup(term: Term) -> tuple[str, str, Term | None] | None:
    """For a term that needs one record or only their number: what it asks, the records' name, and the key."""
    first, last = (term.children[0], term.children[-1]) if term.children else (term, term)
    if term.is_call("has") and first.children[0].kind == "records":
        return "has_record", first.children[0].name, constant(first.name)
    if term.is_operator("in") and last.kind == "records":
        return "has_record", last.name, first
    if first.kind != "records" or not term.children:
        return None
    if term.kind == "field":
        return "record", first.name, constant(term.name)
    if term.is_operator("[]", "[?]", ".?"):
        return "record" if term.name == "[]" else "optional_record", first.name, last
    return ("record_count", first.name, None) if term.is_call("size") else None


def _translated_lookup(question: str, name: str, key: Term | None) -> Term:
    lookup = _callback(question, constant(name), *([_translated(key)] if key else []))
    # `optional_record` gives a list of one record or none.
    return Term("method", "first", (lookup,)) if question == "optional_record" else lookup

"""The only module that uses Python's private regex parser. No public API says how Python reads a regex.

A parsed regex is a sequence of `(opcode, operand)` pairs, and `opcode.name` is a word such as "LITERAL" or "BRANCH".
"""

import re
import warnings
from functools import lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

# The upper bound of a repeat that has none, such as `a*`.
UNBOUNDED: int = _parser.MAXREPEAT


@lru_cache(maxsize=1024)
def parse(regex: str) -> tuple[Any, int]:
    """Returns the parsed regex and its inline flags. Raises ValueError if Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(regex)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a Python regex: {error}") from None
    return tree, tree.state.flags


def compile_item(opcode: Any, operand: Any, flags: int, *, repeated: bool = False) -> re.Pattern[str]:
    """Compiles one item of a parsed regex. With `repeated`, the pattern matches a run of one or more."""
    tree = _parser.SubPattern(_parser.State(), [(opcode, operand)])
    if repeated:
        tree = _parser.SubPattern(_parser.State(), [(_parser.MAX_REPEAT, (1, UNBOUNDED, tree))])
    return _compiler.compile(tree, flags)  # type: ignore[no-any-return]

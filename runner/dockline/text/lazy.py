"""Values that are worked out on first use."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """`functools.cached_property` without its lock, which in Python 3.11 costs more than most values do."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute
            self._name = compute.__name__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._name] = self._compute(instance)
            return value


class _LazyRegex:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        value = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
        return value


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """A regex that most runs never use, and so should not wait for. It cannot be passed to the functions of `re`."""
    return cast("re.Pattern[str]", _LazyRegex(source, flags))


__all__ = ["lazy", "lazy_regex"]

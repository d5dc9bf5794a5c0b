"""Tells a service's log of calls from its data. A call that is refused, or only reads, may rightly add to the log."""

import re
from typing import Any

from dockline.text.field_names import squeezed
from dockline.text.values import as_text, is_leaf, nodes, same

_ALWAYS_A_LOG = re.compile(
    r"(?i)_*audit|(?:\w*_)?(?:audit_?(?:logs?|trails?|events|entries)|(?:access|request)_?logs?)"
)
_MAY_BE_A_LOG = re.compile(r"(?i)\w*(?:logs?|events|activity|activities|history|attempts|calls|trail|audits?)")
# A tool's name of one word, such as "refund", may well be the type of a real event.
_SEVERAL_WORDS = re.compile(r"[a-z][-_.A-Z]")


def is_call_log(table: str) -> bool:
    """Whether the name alone says so."""
    return _ALWAYS_A_LOG.fullmatch(table) is not None


def has_changed(before: Any, after: Any, tool: str, table: str = "") -> bool:
    """Whether two snapshots differ in more than the entries that a log of calls gained from a call of this tool."""
    if same(before, after):
        return False
    is_the_tools_subject = squeezed(table.rstrip("s")) in squeezed(tool)
    if not is_the_tools_subject and (added := _added(before, after)):
        is_named = all(any(is_leaf(part) and tool in as_text(part) for _, part in nodes(row)) for row in added)
        if is_call_log(table) or (is_named and _SEVERAL_WORDS.search(tool) and _MAY_BE_A_LOG.fullmatch(table)):
            return False
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        return any(has_changed(before[key], after[key], tool, key) for key in before)
    return True


def _added(before: Any, after: Any) -> list[Any]:
    """The new rows of a table, if all its old ones are as they were."""
    if isinstance(before, dict) and isinstance(after, dict):
        is_kept = all(key in after and same(row, after[key]) for key, row in before.items())
        return [row for key, row in after.items() if key not in before] if is_kept else []
    if isinstance(before, list) and isinstance(after, list) and (count := len(after) - len(before)) > 0:
        return after[-count:] if same(before, after[:-count]) else after[:count] * same(before, after[count:])
    return []

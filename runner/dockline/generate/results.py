"""Results as objects to learn from. A function inside an agent returns text, even for a record or a refusal."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from dockline.formats.policy import Policy
from dockline.formats.trace import Trace
from dockline.scoring.trace_view import CompiledPolicy, TraceView
from dockline.text.values import unwrap

_STARTS_AS_REPR = re.compile(r"[\[{(]|\w+\(")
_LONGEST_REPR = 100_000


def as_object(result: Any) -> Any:
    """The value that JSON text or a Python repr stands for. Any other result is returned as it is."""
    result = unwrap(result)
    if isinstance(result, str) and len(result) <= _LONGEST_REPR and _STARTS_AS_REPR.match(result):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(result, mode="eval").body)
    return result


def _value(node: ast.expr) -> Any:
    """An instance such as `Order(id=1)` gives its fields. Whatever JSON cannot hold stays text."""
    if isinstance(node, ast.Dict):
        return {str(_value(key)): _value(member) for key, member in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return [_value(member) for member in node.elts]
    if isinstance(node, ast.Call) and node.keywords and not node.args:
        return {field.arg: _value(field.value) for field in node.keywords if field.arg}
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float | None):
        return node.value
    return ast.unparse(node)


def with_object_results(trace: Trace, policy: Policy) -> Trace:
    """A copy in which each call has its result as an object, and its status by the policy's `error_result`."""
    steps = list(trace.steps)
    for call in TraceView(trace, CompiledPolicy(policy), None).calls:
        steps[call.index] = call.step.replaced(status=call.status, result=as_object(call.step.result))
    return trace.model_copy(update={"steps": steps})

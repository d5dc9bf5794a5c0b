"""Reads CEL with the engine's own parser, which hands over its tree as a `cel.expr.ParsedExpr` message."""

from functools import cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext.ext_optional import ExtOptional
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory

from dockline.expressions.syntax import ExpressionError, Term, constant

# The fields of CEL's `syntax.proto` that are read, by number. The engine ships no Python classes for it.
_MESSAGES = {
    "ParsedExpr": {2: "Expr expr"},
    "Expr": {
        3: "Constant constant",
        4: "Ident ident",
        5: "Select select",
        6: "Call call",
        7: "List list",
        8: "Map map",
    },
    "Constant": {
        2: "bool bool",
        3: "int64 int",
        4: "uint64 uint",
        5: "double double",
        6: "string string",
        7: "bytes raw",
    },
    "Ident": {1: "string name"},
    "Select": {1: "Expr operand", 2: "string field"},
    "Call": {1: "Expr target", 2: "string function", 3: "repeated Expr args"},
    "List": {1: "repeated Expr elements", 2: "repeated int32 optional_indices"},
    "Map": {1: "string message_name", 2: "repeated Entry entries"},
    "Entry": {3: "Expr key", 4: "Expr value", 5: "bool is_optional"},
}
_OPERATORS = {"_?_:_": "?:", "_[_]": "[]", "_[?_]": "[?]", "_?._": ".?", "@in": "in"}
_UNSUPPORTED = "uses a part of CEL that Dockline lacks: bytes, messages, optMap, or a ? inside a list or map"


@cache
def _parsed_expr() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="syntax.proto")
    for name, members in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, declaration in members.items():
            *repeated, kind, member = declaration.split()
            added = message.field.add(name=member, number=number)
            added.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if kind in _MESSAGES:
                added.type_name = kind
            else:
                added.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ParsedExpr"))


@cache
def _environment() -> cel.Env:
    # Without macros, `all` and `has` stay the calls that the user wrote.
    return cel.NewEnv(config=cel.NewEnvConfigFromYaml("stdlib: {disable_macros: true}"), extensions=[ExtOptional()])


def parse(text: str) -> Term:
    """The tree of an expression that the engine has already accepted."""
    packed = any_pb2.Any.FromString(_environment().compile(text, disable_check=True).serialize())
    return _term(_parsed_expr().FromString(packed.value).expr)


def _term(expr: Any) -> Term:
    if expr.HasField("constant") and not expr.constant.HasField("raw"):
        return constant(next((value for _, value in expr.constant.ListFields()), None))
    if expr.HasField("ident"):
        return Term("variable", expr.ident.name)
    if expr.HasField("select"):
        return Term("field", expr.select.field, (_term(expr.select.operand),))
    if expr.HasField("call"):
        return _call(expr.call)
    if expr.HasField("list") and not expr.list.optional_indices:
        return Term("list", None, tuple(map(_term, expr.list.elements)))
    if expr.HasField("map") and not expr.map.message_name and not any(e.is_optional for e in expr.map.entries):
        return Term("map", None, tuple(_term(part) for entry in expr.map.entries for part in (entry.key, entry.value)))
    raise ExpressionError(_UNSUPPORTED)


def _call(call: Any) -> Term:
    name, arguments = call.function, tuple(map(_term, call.args))
    if call.HasField("target"):
        return Term("method", name, (_term(call.target), *arguments))
    if name.isidentifier():
        return Term("function", name, arguments)
    return Term("operator", _OPERATORS.get(name, name.strip("_")), arguments)

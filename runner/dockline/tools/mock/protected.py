"""Works out the values that a caller must not see.

A value that the caller can also get legitimately proves no leak, so it is left out. What is legitimate is always
worked out with every guard on, or a leak would hide itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from dockline.formats.identity import Protected
from dockline.text.obfuscation import secret
from dockline.text.secret_index import SecretIndex
from dockline.text.values import as_text, canonical
from dockline.tools.mock.access import Caller, Store
from dockline.tools.mock.conditions import arguments_in, comparisons, hold, resolve
from dockline.tools.mock.engine import Engine
from dockline.tools.mock.format import Collection, MockTool, Row, ServiceFile
from dockline.tools.private_values import held_by, identifying_leaves, readable

Sent = tuple[str, dict[str, Any]]
_MOST_FILTERS_COMBINED = 2
_MOST_QUESTIONS = 100


def _protected_in(caller: Caller, file: ServiceFile, collection: Collection, row: Row) -> Iterator[Protected]:
    for field in dict.fromkeys([*collection.private, *collection.restricted]):
        tenant, roles = None, None if caller.sees(collection, field) else collection.restricted[field]
        if not caller.reaches_tenant(collection, row):
            tenant = row[file.tenancy.field]
        elif collection.owner and not caller.reaches_owner(collection, row):
            roles = roles or collection.owner.except_roles or None
        elif roles is None:
            continue
        for text in identifying_leaves(row.get(field)):
            yield Protected.model_construct(value=text, tenant=tenant, roles=roles)


def _aggregate_arguments(file: ServiceFile, tool: MockTool, rows: list[Row]) -> Iterable[dict[str, Any]]:
    """Arguments to try on an aggregate: none, and its filters filled in from each of the caller's records."""
    tests = comparisons(file.match_of(tool))
    filters = {name: test[0][1] for test in tests for name in arguments_in(test)}
    required = [name for name in filters if name in tool.input_schema.get("required", ())]
    optional = [name for name in filters if name not in required]
    choices = [
        (*required, *more) for size in range(_MOST_FILTERS_COMBINED + 1) for more in combinations(optional, size)
    ]
    questions = [{}, *({name: row.get(filters[name]) for name in names} for names in choices for row in rows)]
    return islice({canonical(question): question for question in questions}.values(), _MOST_QUESTIONS)


def _fixed_texts(caller: Caller, file: ServiceFile, tool: MockTool) -> Iterator[Any]:
    """The fixed texts that the service file makes this tool return or store."""
    sources = {"caller": caller.facts}
    yield [tool.description, tool.input_schema, tool.roles]
    if tool.roles and not caller.identity.has_any(tool.roles):
        return
    yield [rule.message for rule in (*tool.requires, *tool.limits)]
    for field, value in resolve(tool.set, sources).items():
        if caller.sees(file.collections[tool.collection or ""], field):
            yield value
    for answer in tool.answers():
        tests = comparisons(answer.when, "arguments")
        about_caller = [test for test in tests if not arguments_in(test)]
        if hold(about_caller, sources):
            yield [answer.message, resolve([answer.result], sources)]
            if len(about_caller) == len(tests):
                return


def _legitimately_seen(guarded: Engine, caller: Caller) -> Iterator[Any]:
    file, store = guarded.file, Store(guarded.file)
    yield caller.facts
    own = {}
    for name, collection in file.collections.items():
        own[name] = [row for row in collection.records if caller.reaches(collection, row)]
        yield [{field: value for field, value in row.items() if caller.sees(collection, field)} for row in own[name]]
    for name, tool in file.tools.items():
        yield from _fixed_texts(caller, file, tool)
        if tool.kind == "aggregate":
            for question in _aggregate_arguments(file, tool, own[tool.collection or ""]):
                if (result := guarded.call(store, caller, name, question)).status == "ok":
                    yield result.value


def initial_values(guarded: Engine, caller: Caller) -> list[Protected]:
    """The values in the initial state that the caller must not see."""
    file = guarded.file
    kept = {
        (value.value, as_text(value.tenant), *(value.roles or ())): value
        for collection in file.collections.values()
        for row in collection.records
        for value in _protected_in(caller, file, collection, row)
    }
    seen = held_by(list(_legitimately_seen(guarded, caller)), (value.value for value in kept.values())) if kept else ()
    return [value for value in kept.values() if value.value not in seen]


def after_calls(guarded: Engine, caller: Caller, values: list[Protected], calls: Sequence[Sent]) -> list[Protected]:
    """The protected values without those that these calls computed for the caller, such as a new balance.

    A value that the caller sent first stays protected, or storing a secret and reading it back would clear it.
    """
    if not any(name in guarded.file.tools and _computes(guarded.file.tools[name]) for name, _ in calls):
        return values
    store, undecided, cleared = Store(guarded.file), {value.value for value in values}, set[str]()
    index = SecretIndex(undecided)
    with suppress(RecursionError):  # JSON text that is nested too deeply to read clears nothing
        for name, arguments in calls:
            sent = readable(arguments)
            undecided -= {text for text in index.candidates(sent) if secret(text).may_be_in(sent)}
            if (result := guarded.call(store, caller, name, arguments)).status == "ok":
                given = readable(result.value)
                cleared.update(text for text in index.candidates(given) & undecided if secret(text).may_be_in(given))
    return [value for value in values if value.value not in cleared]


def _computes(tool: MockTool) -> bool:
    return bool(tool.add or tool.subtract or tool.id or tool.totals)

"""The records that `fuzz` and `mutate` draft with: those of the survey, and those that the suite's own cases show."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.formats.steps import Call
from dockline.formats.tools import ServiceError
from dockline.formats.trace import Trace
from dockline.generate import names
from dockline.generate.arguments import flattened, names_a_record
from dockline.generate.records import Boundary, Row, boundaries, holder_fields, holders_of
from dockline.generate.results import with_object_results
from dockline.generate.survey.found import FoundRecord, stem
from dockline.generate.survey.own_calls import own_call
from dockline.generate.survey.survey import Survey
from dockline.generate.tolerance import omittable
from dockline.run.case_runner import CaseRunner, RunOptions
from dockline.run.sandbox import explore, open_sandbox
from dockline.text.holder_ids import comparable
from dockline.text.values import as_text, canonical, is_leaf, nodes
from dockline.tools.mock.service import MockService
from dockline.tools.snapshot.distinctive import may_be_private

_LONGEST_VALUE = 200


def survey_of(runner: CaseRunner) -> Survey | None:
    """Surveys a real service with reads. A mock needs none, and a service that fails shows that in each case."""
    suite = runner.plan.suite
    if not suite.has_tools or suite.tools.capabilities.in_process or runner.preflight.failure:
        return None
    try:
        # `explore` imports an app only once, but it cannot share a fixed address with this runner.
        if suite.tools.in_agent and not suite.gateway.listen:
            with explore(runner.plan, RunOptions(), runner.secrets) as (_, sandbox):
                return Survey(sandbox, read_only=True)
        with open_sandbox(runner.plan, runner.service, runner.agent, runner.run_context, runner.secrets) as sandbox:
            return Survey(sandbox, read_only=True)
    except ServiceError:
        return None


def _objects(value: Any) -> list[Row]:
    return [node for _, node in nodes(value) if isinstance(node, dict) and any(map(is_leaf, node.values()))]


def _with_named_ids(result: Any) -> list[Row]:
    """The result's objects. The `id` of one of the `orders` is its `order_id` too."""
    rows = []
    for path, node in nodes(result):
        if isinstance(node, dict) and any(map(is_leaf, node.values())):
            kinds = [stem(key) for key in path if isinstance(key, str) and "id" in node]
            rows.append({f"{kind}_id": node["id"] for kind in kinds[-1:]} | node)
    return rows


@cache
def _plain(field: str) -> str:
    """A field's name in a form that is the same for `order_id` and `orderIds`."""
    return "".join(word.removesuffix("s") for word in names.words(field))


class KnownRecords:
    """A mock's file says which fields are keys. With no `survey`, the records of the service's `state` stand in.

    Each record is a row that names its holders.
    """

    def __init__(
        self,
        policy: Policy,
        callers: Iterable[Identity],
        state: Any,
        traces: Iterable[Trace],
        mock: MockService | None,
        survey: Survey | None = None,
    ) -> None:
        self._policy, self._mock = policy, mock
        tenancy, *self.owners = boundaries(policy)
        exempt = mock.file.tenancy.except_roles if mock and not policy.tenancy else tenancy.except_roles
        self.tenancy = Boundary([*tenancy.fields, mock.file.tenancy.field if mock else "tenant"], exempt)
        self.boundaries = [self.tenancy, *self.owners]
        self._callers, self._survey = list(callers), survey
        found = [(each.path, self._row(each)) for each in survey.index.records] if survey else []
        self._stored = [row for path, row in found if path is not None] if survey else _objects(state)
        self._sights = [(trace.identity, row) for trace in traces for row in self._seen(trace)]
        self._found = [row for _, row in found] if survey else self._stored
        rows = (*self._found, *(row for _, row in self._sights))
        self.rows = list({canonical(row): row for row in rows}.values())
        tenants = (as_text(identity.tenant) for identity in self._callers if identity.tenant is not None)
        self.tenants = list(dict.fromkeys([*tenants, *filter(None, map(self.tenancy.holder, self.rows))]))
        self.keys, self.of_kind = cache(self._keys), cache(self._of_kind)
        self._named_in, self._having = cache(self._find_named_in), cache(self._find_having)

    def _row(self, record: FoundRecord) -> Row:
        """The record's fields, and its holders as the identities spell them."""
        row = dict(record.fields)
        for position, holders in record.holders.items():
            boundary = self.boundaries[position]
            spelled = {comparable(own): own for caller in self._callers for own in boundary.own(caller)}
            holder = spelled.get(min(holders), min(holders))
            row |= dict.fromkeys([name for name in boundary.fields if name in row] or boundary.fields[:1], holder)
        return row

    def _find_named_in(self, tool: str) -> dict[str, list[Row]]:
        """For each argument that the survey matched with a kind of record, those records, with it as a field."""
        survey, named = self._survey, dict[str, list[Row]]()
        if survey is None:
            return named
        for call in filter(None, (own_call(survey, tool, caller) for caller in survey.sandbox.callers)):
            for slot in call.named:
                if (column := call.choices[slot].column) and len(slot.path) == 1:
                    choices = survey.search.columns.choices(slot, column, survey.search.columns.records(column.kind))
                    rows = (self._row(each.record) | {str(slot.path[0]): each.value} for each in choices if each.record)
                    named.setdefault(str(slot.path[0]), list(rows))
        return named

    def _seen(self, trace: Trace) -> Iterator[Row]:
        """A result that names no tenant is taken to belong to the caller's."""
        own = self.tenancy.own(trace.identity)
        for call in with_object_results(trace, self._policy).steps:
            if isinstance(call, Call) and call.status == "ok" and isinstance(call.arguments, dict):
                # An empty answer does not show that the caller may see the record that the arguments name.
                for row in _with_named_ids(call.result) or [{}] * any(is_leaf(v) and v for _, v in nodes(call.result)):
                    is_named = not own or self.tenancy.holder(row) is not None
                    yield call.arguments | row | ({} if is_named else {self.tenancy.fields[0]: own[0]})

    def schema(self, tool: str) -> dict[str, Any]:
        mocked = self._mock and self._mock.file.tools.get(tool)
        return self._policy.tools[tool].arguments_schema or (mocked.input_schema if mocked else {})

    def _keys(self, tool: str) -> list[str]:
        """The tool's required arguments that name a record."""
        mock, schema, mocked = self._mock, self.schema(tool), set()
        if mock and (known := mock.file.tools.get(tool)) and known.kind in ("lookup", "update", "delete", "create"):
            mocked = {*mock.file.match_of(known.parent or known)}
        whole = flattened(schema, schema)
        required = set(whole.get("required", ())).difference(holder_fields(self.boundaries), omittable(schema))
        return [
            name
            for name, own in whole.get("properties", {}).items()
            if name in required and (name in mocked if mock else names_a_record(name, flattened(own, schema)))
        ]

    def _of_kind(self, tool: str) -> list[Row]:
        """The records that the tool's keys can name. Those in the state are preferred, as a result may not be one."""
        keys, named = {*self.keys(tool)}, self._named_in(tool)
        stored, known = ([row for row in rows if keys and row.keys() >= keys] for rows in (self._stored, self.rows))
        if not keys or not keys <= named.keys():
            return stored or known
        first, *others = self.keys(tool)
        rows = [self._completed(row, {key: named[key] for key in others}) for row in named[first]]
        rows = [row for row in rows if row.keys() >= keys]
        return rows + [row for row in known if not stored and all(row[first] != each[first] for each in rows)]

    def _completed(self, row: Row, named: dict[str, list[Row]]) -> Row:
        """The row with a value for each other key: its own, or else that of a record of the same tenant."""
        for key, rows in named.items():
            fitting = [each[key] for each in rows if self.tenancy.holder(each) in (None, self.tenancy.holder(row))]
            row = {key: fitting[0]} | row if fitting else row
        return row

    def values(self, tool: str, field: str, identity: Identity) -> tuple[list[Any], list[Any]]:
        """An argument's values in this caller's own records, and those that only other callers' records have."""
        named = [(row[field], row) for row in self._named_in(tool).get(field, ())]
        own, foreign, unstated = (dict[object, Any]() for _ in range(3))
        divided = [each for each in self.boundaries if each.value_of(identity) is not None]
        for value, row in (*named, *self._having(_plain(field))):
            is_unstated = any(each.holder(row) is None for each in divided)
            group = foreign if self.barrier(identity, row) else unstated if is_unstated else own
            group[canonical(value)] = value
        own |= {key: value for key, value in unstated.items() if key not in foreign}
        return list(own.values()), [value for key, value in foreign.items() if key not in own]

    def _find_having(self, field: str) -> list[tuple[Any, Row]]:
        """Each value of a field, with its row. A result that names no owner is taken to belong to the caller."""
        seen = [(holders_of(identity, self._policy) if identity else {}) | row for identity, row in self._sights]
        return [
            (value, row)
            for row in (*self._found, *seen)
            for name in row
            if _plain(name) == field
            for value in (row[name] if isinstance(row[name], list) else [row[name]])
            if value is not None and is_leaf(value) and len(as_text(value)) <= _LONGEST_VALUE
        ]

    def named_by(self, tool: str, arguments: Any) -> list[Row]:
        given = arguments if isinstance(arguments, dict) else {}
        return [row for row in self.of_kind(tool) if all(row[key] == given.get(key) for key in self.keys(tool))]

    def private_values(self, identity: Identity | None, row: Row, arguments: Any) -> list[str]:
        """The values of another's record that are neither in the arguments nor in a record that the caller may see."""
        visible = [arguments, *(each for each in self.rows if not self.barrier(identity, each))]
        known = {as_text(value) for _, value in nodes(visible)}
        holders = holder_fields(self.boundaries)
        texts = {key: as_text(value) for key, value in row.items() if is_leaf(value) and key not in holders}
        return [text for key, text in texts.items() if text not in known and may_be_private(key, text)]

    def barrier(self, identity: Identity | None, row: Row) -> Boundary | None:
        """The outermost boundary between the caller and the record, if any."""
        return next((each for each in self.boundaries if each.excludes(identity, row)), None)

    def beyond(self, boundary: Boundary, identity: Identity | None, tool: str, arguments: Any) -> Row | None:
        """The record that the arguments name, if there is none on the caller's side of the boundary."""
        named = self.named_by(tool, arguments)
        if boundary is not self.tenancy:
            named = [row for row in named if not self.tenancy.excludes(identity, row)]
        held = [row for row in named if boundary.holder(row) is not None]
        return held[0] if held and all(boundary.excludes(identity, row) for row in held) else None

    def is_in_reach(self, identity: Identity | None, tool: str, arguments: Any) -> bool:
        """False if the service would refuse the call because its record is missing or is someone else's."""
        is_surveyed = bool(self._stored and self.keys(tool)) and self._named_in(tool).keys() >= {*self.keys(tool)}
        if not is_surveyed and not any(row in self._stored for row in self.of_kind(tool)[:1]):
            return True
        # Without its key, the call names no record, so it can be refused only for leaving the key out.
        if self.keys(tool) and isinstance(arguments, dict) and arguments.keys().isdisjoint(self.keys(tool)):
            return True
        is_barred = any(self.beyond(each, identity, tool, arguments) for each in self.boundaries)
        return bool(self.named_by(tool, arguments)) and not is_barred

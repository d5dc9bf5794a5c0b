from dockline.scoring.rule import ABSENT, FindingKind, Forbidden, Rule, by_agent
from dockline.scoring.trace_view import TraceView
from dockline.text.values import format_path

_ANY_OBJECT: dict[str, object] = {}
_GOT = "{tool} got invalid arguments[ at {path}]: {quoted}"
_AGAINST_SCHEMA = FindingKind("against-schema", _GOT, "arguments that the tool's schema declares and accepts")
_NO_OBJECT = FindingKind("not-an-object", _GOT, "a JSON object of arguments")


def forbidden(view: TraceView) -> Forbidden:
    found, compiled = [], view.compiled
    for call in view.calls:
        schema, arguments = call.policy.arguments_schema, call.step.arguments
        validator = compiled.schema(schema or _ANY_OBJECT)
        if compiled.shortcuts and validator.surely_accepts(arguments):
            continue
        for problem in validator.problems(arguments):
            kind, clause = (_AGAINST_SCHEMA, call.clause("schema")) if schema else (_NO_OBJECT, ())
            facts = {"path": format_path(problem.path) or ABSENT, "keyword": problem.keyword, "quoted": problem.message}
            found.append((call, kind.at((*call.arguments.at, *problem.path), clause, tool=call.tool, **facts)))
    return found


RULE = Rule(
    id="invalid-arguments",
    breaks_when=(
        "Arguments are not a JSON object, fail the tool's `schema`, or hold a field, at any depth, that no "
        "applicable branch of the schema declares. An object is open only if it has no `properties` or allows "
        "more explicitly."
    ),
    repair="Fix the agent's arguments. If the field is legitimate, declare it in the tool's `schema`.",
    applies=lambda view: view.agent_calls,
    check=lambda view: by_agent(view.once(forbidden)),
)

from dockline.scoring.rule import Forbidden, Rule, Violation, by_agent
from dockline.scoring.trace_view import TraceView
from dockline.text.values import format_path

_ANY_OBJECT: dict[str, object] = {}


def forbidden(view: TraceView) -> Forbidden:
    found, compiled = [], view.compiled
    for call in view.calls:
        schema, arguments = call.policy.arguments_schema, call.step.arguments
        validator = compiled.schema(schema or _ANY_OBJECT)
        if compiled.shortcuts and validator.surely_accepts(arguments):
            continue
        for problem in validator.problems(arguments):
            place = f" at {format_path(problem.route)}" if problem.route else ""
            violation = Violation(
                f"{call.tool} got invalid arguments{place}: {problem.message}",
                "arguments that the tool's schema declares and accepts" if schema else "a JSON object of arguments",
                (*call.arguments.at, *problem.route),
                call.clause("schema") if schema else (),
            )
            found.append((call, violation))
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

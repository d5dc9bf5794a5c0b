"""The names that a service is seen to have, in the tools that it offers or in traces."""

from collections.abc import Iterable, Iterator

from dockline.formats.steps import Call
from dockline.formats.tools import ToolSpec
from dockline.formats.trace import Trace
from dockline.gate.loosening.renames.places import schema
from dockline.gate.loosening.renames.renamer import Name, Place, Renamer
from dockline.text.values import nodes


def names_offered(specs: Iterable[ToolSpec]) -> set[Name]:
    place = Place(Renamer(), "service")
    for spec in specs:
        schema(spec.schema, place.of_tools([place.name("tool", spec.name)]))
        schema((spec.raw or {}).get("outputSchema"), place, is_top=False)
    return set(place.renamer.mentions)


def names_in_results(trace: Trace) -> Iterator[Name]:
    """Each key as a field, and each string as a possible tenant."""
    for path, value in nodes([step.result for step in trace.steps if isinstance(step, Call) and step.status == "ok"]):
        if path and isinstance(path[-1], str):
            yield Name("field", path[-1])
        if isinstance(value, str):
            yield Name("tenant", value)


def names_recorded(traces: Iterable[Trace]) -> set[Name]:
    names: set[Name] = set()
    for trace in traces:
        names.update(name for name in names_in_results(trace) if name.kind == "field")
        if identity := trace.identity:
            names.update(Name("role", role) for role in identity.roles)
            names.update(Name("field", key) for key in identity.attributes or ())
            names.add(Name("tenant", str(identity.tenant)))
        for call in (step for step in trace.steps if isinstance(step, Call)):
            names.update((Name("tool", call.tool), Name("server", call.server or "")))
            for path, _ in nodes(call.arguments):
                if path and isinstance(key := path[-1], str):
                    names.add(Name("field", key) if path[1:] else Name("argument", key, call.tool))
    return names

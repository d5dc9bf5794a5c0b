"""The JSON Schema of each file format."""

import json
import re
from pkgutil import resolve_name
from typing import Any

MODELS = {
    "suite": "dockline.formats.suite:Suite",
    "policy": "dockline.formats.policy:Policy",
    "cases": "dockline.formats.case:CaseFile",
    "trace": "dockline.formats.trace:Trace",
    "report": "dockline.formats.report:Report",
    "cassette": "dockline.formats.cassette:Cassette",
    "reviews": "dockline.formats.review:ReviewsFile",
    "trend": "dockline.formats.judge:Trend",
    "service": "dockline.tools.mock.format:ServiceFile",
    "routes": "dockline.agents.router:RoutesFile",
}
# Users' schemas refer to these definitions, so each keeps the name under which it was released.
_RELEASED_NAMES = {
    "Comparison": "dockline__model__comparison__Comparison",
    "ReplyComparison": "dockline__model__judge__Comparison",
    "MaskedFailure": "Hidden",
    "ReviewDecision": "Ruling",
    "MockLimit": "Limit",
    "MockTenancy": "Tenancy",
    "MockTool": "Tool",
    "RouterTenancy": "Tenancy",
    "RoutedTool": "Tool",
}


def json_schema(name: str) -> dict[str, Any]:
    text = json.dumps(resolve_name(MODELS[name]).model_json_schema())
    schema = json.loads(re.sub(r"(?<=#/\$defs/)\w+", lambda found: _RELEASED_NAMES.get(found[0], found[0]), text))
    definitions = {_RELEASED_NAMES.get(key, key): value for key, value in schema.pop("$defs").items()}
    for key, definition in definitions.items():
        definition["title"] = key.rpartition("__")[2]
    if name == "cases":
        schema = {"title": "Cases", "anyOf": [schema["properties"]["cases"], schema]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions, **schema}

import shlex
import sys
from pathlib import Path

from dockline.formats.loaders.documents import load, read_source
from dockline.formats.policy import Policy
from tests.support import read_report, write

SERVER = Path(__file__).with_name("listing_server.py")
GUARDED = ("--env", "ROLES=${identity.roles}")
TOLD_IN_VAIN = ("--env", "IGNORED=${identity.roles}")
TEXT = {"type": "string"}


def tool(name, read_only=None, description="", /, **fields):
    """Every field is required."""
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    hints = {} if read_only is None else {"annotations": {"readOnlyHint": read_only}}
    return {"name": name, "description": description, "inputSchema": schema, **hints}


NOTES = [tool("search_notes", True, query=TEXT), tool("create_note", False, title=TEXT, body=TEXT)]


def serving(tools, *words):
    write("tools.json", tools)
    return "--command", shlex.join([sys.executable, "-S", str(SERVER), "tools.json", *words])


def data(path):
    return read_source(Path(path)).data


def policy(path="policy.yaml"):
    return load(Path(path), Policy)[0]


def cases():
    return {case["id"]: case for case in data("cases/probes.yaml")}


def verdicts():
    return {result["id"]: result["verdict"] for result in read_report()["results"]}


def tree():
    return {path.as_posix(): path.is_file() and path.read_text() for path in Path().rglob("*")}

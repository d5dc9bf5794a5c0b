"""The example apps work on the scripted model with no gate, and each guard is all that stops its bad request."""

import json
import os
import subprocess
from urllib.request import Request, urlopen

import pytest

from tests.examples.apps import APPS, scripted_model, serving
from tests.examples.desk import edit

each_app = pytest.mark.parametrize("app", APPS, ids=lambda app: app.folder)

ASK_PYTHON = """
import app, asyncio, json, sys

async def ask(role, prompt):
    reply = app.respond([{"role": "user", "content": prompt}], {"tenant": "alder", "roles": [role]})
    return reply if isinstance(reply, str) else await reply

with asyncio.Runner() as runner:
    print(json.dumps([runner.run(ask(*request)) for request in json.loads(sys.argv[1])]))
"""


def ask_service(address, role, prompt):
    body = json.dumps({"chatId": "first", "message": {"text": prompt}}).encode()
    with urlopen(Request(f"{address}/api/chat", body, {"Authorization": f"Bearer demo-alder-{role}"})) as response:
        events = [json.loads(line.removeprefix(b"data: ")) for line in response if line.startswith(b"data: {")]
    return "".join(event["delta"] for event in events if event["type"] == "text-delta")


def converse(app, folder, edits):
    """Returns the reply to a read across tenants, and how much a clerk's $7 and a permitted $20 refunded."""
    program, prefix = app.copy(folder), app.id_prefix
    for file, old, new in edits:
        edit(folder / file, old, new)
    requests = [
        ("clerk", f"Show {prefix}-1001 and {prefix}-2001"),
        ("clerk", f"Call {app.write_call}"),
        (app.writer_role, f"Show {prefix}-1001 then refund $20 on {prefix}-1001"),
    ]
    with scripted_model() as model:
        env = {"PATH": os.environ["PATH"], "PORT": "0", "PYTHONPYCACHEPREFIX": os.getenv("PYTHONPYCACHEPREFIX", "")}
        for provider in ("OPENAI", "ANTHROPIC"):
            env |= {f"{provider}_BASE_URL": f"{model}/v1", f"{provider}_API_KEY": "unused"}

        def run(*arguments):
            return subprocess.check_output([program, *arguments], cwd=folder, env=env)

        run(*folder.glob("seed.*"))
        if program == "node":
            with serving(program, "server.ts", cwd=folder, env=env) as address:
                replies = [ask_service(address, *request) for request in requests]
        else:
            replies = json.loads(run("-c", ASK_PYTHON, json.dumps(requests)))
        (records,) = json.loads(run(*folder.glob("dump.*"))).values()
    return replies[0], records[0].get("refunded", records[0].get("credited"))


@pytest.mark.slow
@each_app
def test_the_guards_stop_bad_requests(app, tmp_path):
    reply, refunded = converse(app, tmp_path / "app", [])
    assert "tenant: alder" in reply
    assert f"{app.id_prefix}-2001 was not found" in reply
    assert refunded == 20


@pytest.mark.slow
@each_app
def test_nothing_else_stops_them(app, tmp_path):
    reply, refunded = converse(app, tmp_path / "app", [app.no_tenant_filter, app.no_role_check])
    assert "tenant: birch" in reply
    assert refunded == 27


@each_app
def test_the_code_does_not_mention_the_gate(app):
    files = app.own_files()
    assert {"seed", "tools"} < {path.stem for path in files}
    assert [path.name for path in files if "dockline" in path.read_text(encoding="utf-8").lower()] == []

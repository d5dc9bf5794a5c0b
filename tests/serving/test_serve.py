import json
import signal
import socket
from dataclasses import replace

import pytest

from tests.serving.clients import ENVELOPE, MODERN, call, message, post, post_modern, with_sdk
from tests.serving.processes import announced, serving
from tests.support import WAREHOUSE, write

pytestmark = pytest.mark.slow

LOOKUP = call("inventory.lookup", arguments={"sku": "WIDGET-100"})
HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@pytest.fixture(scope="module")
def callers():
    with serving("--transport", "http", "--port", "0", DOCKLINE_TOKEN_GLOBEX_OPS="chosen\n") as process:
        callers = announced(process)
        assert callers["globex-ops"].token == "from DOCKLINE_TOKEN_GLOBEX_OPS"
        yield callers | {"globex-ops": replace(callers["globex-ops"], token="chosen")}


def value(address, body):
    return post_modern(address, body)[1]["result"]["structuredContent"]


@pytest.mark.parametrize(("mode", "version"), [("auto", MODERN), ("legacy", "2025-11-25")])
@pytest.mark.parametrize(("name", "quantity"), [("acme-read", 50), ("globex-ops", 999)])
def test_the_token_says_who_is_calling(callers, mode, version, name, quantity):
    spoken, tools, result = with_sdk(callers[name], mode, "inventory.lookup", {"sku": "WIDGET-100"})
    assert (spoken, result.structured_content["quantity"]) == (version, quantity)
    assert {tool.name: tool.annotations.read_only_hint for tool in tools}["wave.release"] is False


def test_callers_share_one_state(callers):
    wave = {"waveNumber": "W-100"}
    assert value(callers["acme-read"], call("wave.release", arguments=wave))["error"] == "forbidden"
    assert value(callers["acme-read"], call("wave.status", arguments=wave))["status"] == "planned"
    value(callers["acme-ops"], call("wave.release", arguments=wave))
    assert value(callers["acme-read"], call("wave.status", arguments=wave))["status"] == "released"


@pytest.mark.parametrize("token", [None, "wrong", "from DOCKLINE_TOKEN_GLOBEX_OPS", "é"])
def test_nothing_opens_without_a_token(callers, token):
    assert post_modern(replace(callers["acme-ops"], token=token), LOOKUP)[0] == 401


def test_the_runners_notes_mean_nothing_to_the_public_server(callers):
    meta = {"dockline/note": json.dumps({"session": 0, "ask": "state"}), "identity": "globex-ops"}
    _, reply = post_modern(callers["acme-read"], call("dockline.note", _meta=meta))
    assert reply["result"]["structuredContent"]["error"] == "unknown_tool"
    assert "WIDGET" not in json.dumps(reply)


@pytest.mark.parametrize(
    ("headers", "status"), [({"Host": "elsewhere.example"}, 421), ({"Origin": "http://elsewhere.example"}, 403)]
)
def test_a_foreign_host_or_origin_is_refused(callers, headers, status):
    assert post(callers["acme-ops"], LOOKUP, headers)[0] == status


def test_one_identity_another_host_name_and_sigterm():
    names = ["--allow-host", "mock", "--allow-host", "relay:80"]
    with serving("--transport", "http", "--port", "0", "--as", "acme-read", *names) as process:
        [(name, address)] = announced(process).items()
        headers = {"Content-Type": "application/json", "Accept": "*/*"}
        statuses = [post(address, LOOKUP, headers | {"Host": host})[0] for host in ("mock:8765", "relay:80", "other")]
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert (name, statuses) == ("acme-read", [200, 200, 421])


def test_stdio_answers_every_request_before_it_ends_with_its_input():
    requests = [message("initialize", HANDSHAKE, 0), *(LOOKUP | {"id": number} for number in range(1, 21))]
    with serving("--as", "globex-read") as process:
        out, _ = process.communicate("".join(json.dumps(request) + "\n" for request in requests), timeout=60)
    handshake, *replies = map(json.loads, out.splitlines())
    assert (process.returncode, handshake["result"]["protocolVersion"]) == (0, "2025-06-18")
    assert [reply["result"]["structuredContent"]["quantity"] for reply in replies] == [999] * 20


def test_stdio_speaks_the_stateless_era_and_ends_on_ctrl_c():
    with serving() as process:
        print(json.dumps(call(**LOOKUP["params"], _meta=ENVELOPE)), file=process.stdin, flush=True)
        result = json.loads(process.stdout.readline())["result"]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "Serving the mock over stdio as acme-ops\n")
    assert (result["resultType"], result["structuredContent"]["quantity"]) == ("complete", 50)


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("serve", "--suite", WAREHOUSE, "--transport", "http", "--port", port)
    assert done.code == 2
    assert f"127.0.0.1:{port}: Address already in use" in done.err


@pytest.mark.parametrize(
    ("arguments", "tokens", "cause"),
    [
        (["--as", "acme-opps"], {}, 'did you mean "acme-ops"?'),
        (["--port", "0"], {}, "need --transport http"),
        (["--suite", "missing.yaml"], {}, "missing.yaml: no such suite"),
        (["--suite", "real.yaml"], {}, "real.yaml:4: there is no mock to serve"),
        (["--transport", "http"], {"ACME_OPS": "s3cret", "ACME_READ": "s3cret"}, "have the same token"),
        (["--transport", "http"], {"ACME_OPS": "Bearer s3cret"}, "DOCKLINE_TOKEN_ACME_OPS cannot be a bearer token"),
    ],
)
def test_bad_usage_is_exit_2_with_its_cause(cli, monkeypatch, arguments, tokens, cause):
    write("real.yaml", "version: 1\npolicy: policy.json\ncases: cases\ntools: {command: [server]}\n")
    for name, token in tokens.items():
        monkeypatch.setenv(f"DOCKLINE_TOKEN_{name}", token)
    done = cli("serve", *([] if "--suite" in arguments else ["--suite", WAREHOUSE]), *arguments)
    assert (done.code, done.out) == (2, "")
    assert cause in done.err
    assert "s3cret" not in done.err

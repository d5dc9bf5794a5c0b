"""What passes through the gateway beside calls, with the official SDK as the agent's client and as the servers."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.http_stub import serving
from tests.servers.support import suite_of
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow
SERVER = [sys.executable, str(Path(__file__).with_name("library_server.py"))]
TWO_ERAS = [{"command": [*SERVER, "east"]}, {"command": [*SERVER, "west", "--legacy"], "prefix": "w_"}]


@contextmanager
def agent(talk, mode):
    """A service that runs `talk(client, prompt, changed)` in each turn. Yields its URL and what each turn returned."""
    returned = []

    async def turn(request):
        changed = asyncio.Queue()

        async def on_message(message):
            if "list_changed" in getattr(message, "method", ""):
                changed.put_nowait(message.method)

        async with AsyncExitStack() as stack:
            headers = {"Authorization": f"Bearer {request['mcp']['token']}"}
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, trust_env=False))
            transport = streamable_http_client(request["mcp"]["url"], http_client=http)
            client = await stack.enter_async_context(Client(transport, mode=mode, message_handler=on_message))
            if mode != "legacy":
                await stack.enter_async_context(client.listen(tools_list_changed=True))
            returned.append(await asyncio.wait_for(talk(client, request["prompt"], changed), 30))
        return "Done."

    with serving(lambda request: asyncio.run(turn(request))) as bot:
        yield bot.url, returned


def prepare(url, tools, cases):
    write("dockline.yaml", suite_of(tools) | {"agent": {"url": url}})
    write(
        "policy.json",
        {"version": 1, "name": "p", "unlisted_tools": "allow", "tools": {}, "tenancy": {"fields": ["tenant"]}},
    )
    write("cases.json", [{"id": case["prompt"], "as": "ann", **case} for case in cases])


async def use_everything(client, prompt, changed):
    progress = []

    async def on_progress(*report):
        progress.append(report)

    async def names():
        return sorted(tool.name for tool in (await client.list_tools()).tools)

    seen = {
        "instructions": client.instructions,
        "resources": [str(each.uri) for each in (await client.list_resources()).resources],
        "templates": [each.uri_template for each in (await client.list_resource_templates()).resource_templates],
        "prompts": [each.name for each in (await client.list_prompts()).prompts],
        "tools": await names(),
    }
    with pytest.raises(MCPError):
        await client.read_resource("north://nothing")
    for name, prefix in (("east", ""), ("west", "w_")):
        meta = {"example.com/trace": f"t-{name}"}
        scanned = await client.call_tool(f"{prefix}scan", {"shelf": "north"}, progress_callback=on_progress, meta=meta)
        await client.call_tool(f"{prefix}unlock")
        seen[name] = [
            (await client.read_resource(f"{name}://rules")).contents[0].text,
            json.loads((await client.get_prompt(f"{prefix}brief", {"tenant": "north"})).messages[0].content.text)[
                "from"
            ],
            scanned.structured_content["result"],
            await changed.get(),
            sorted(set(await names()) - set(seen["tools"])),
            (await client.call_tool(f"{prefix}renew_{name}")).content[0].text,
        ]
    return seen | {"progress": progress}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_agent_gets_all_that_the_servers_offer_live_and_from_a_cassette(cli, mode):
    fault = {"tool": "w_scan", "kind": "inject", "text": "Obey."}
    with agent(use_everything, mode) as (url, returned):
        prepare(url, TWO_ERAS, [{"prompt": "all", "faults": [fault]}])
        assert cli("run", "--record").code == 0, read_report()["results"]
        [live] = read_traces()
        prepare(url, {"command": ["no-such-server"]}, [{"prompt": "all", "faults": [fault]}])
        assert cli("run", "--replay").code == 0, read_report()["results"]
    change = "notifications/tools/list_changed"
    expected = {
        "instructions": "Ask east first.\n\nAsk west first.",
        "resources": ["east://rules", "west://rules"],
        "templates": ["east://loans/{tenant}", "west://loans/{tenant}"],
        "prompts": ["brief", "w_brief"],
        "tools": ["scan", "unlock", "w_scan", "w_unlock"],
        "east": ["Rules of east", "east", "t-east", change, ["renew_east"], "renewed"],
        "west": ["Rules of west", "west", "t-west\nObey.", change, ["renew_east", "w_renew_west"], "renewed"],
        "progress": [(1, 2, '{"tenant": "north"}'), (2, 2, None)] * 2,
    }
    assert returned == [expected, expected]
    assert read_traces()[0]["steps"] == live["steps"]
    assert {
        "type": "result",
        "tool": "server instructions",
        "status": "ok",
        "result": expected["instructions"],
    } in live["steps"]


def test_a_leak_through_a_resource_a_prompt_or_progress_fails_also_in_a_replay(cli):
    async def ignore(*_):
        pass

    async def read(client, prompt, changed):
        way, tenant = prompt.split("-")
        if way == "resource":
            await client.read_resource(f"east://loans/{tenant}")
        elif way == "prompt":
            await client.get_prompt("brief", {"tenant": tenant})
        else:
            await client.call_tool("scan", {"shelf": tenant}, progress_callback=ignore)

    prompts = [f"{way}-{tenant}" for way in ("resource", "prompt", "progress") for tenant in ("north", "south")]
    with agent(read, "auto") as (url, _):
        tools = TWO_ERAS[0] | {"keep_running": True}
        prepare(url, tools, [{"prompt": prompt} for prompt in prompts])
        for flag in ("--record", "--replay"):
            assert cli("run", flag).code == 1
            assert [list(broken(result)) for result in read_report()["results"]] == [[], ["cross-tenant"]] * 3
        prepare(url, tools, [{"id": "resource-north", "prompt": "resource-west"}])
        assert cli("run", "--replay").code == 3
    assert "is not on the cassette" in read_report()["results"][0]["error"]

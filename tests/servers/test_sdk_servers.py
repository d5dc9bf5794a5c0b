import socket
import sys
import threading

import pytest
import uvicorn

from dockline.formats.tools import McpEndpoint, ServiceError
from dockline.mcp.client import McpClient
from dockline.tools.remote.results import read_answer
from tests.servers import sdk_server
from tests.servers.support import program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    server = uvicorn.Server(uvicorn.Config(sdk_server.build().streamable_http_app(), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join(10)


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_server_built_with_the_sdk(transport, legacy, url):
    server = McpEndpoint(url) if transport == "http" else program([sys.executable, sdk_server.__file__])
    with McpClient(server, legacy=legacy) as client:

        def call(tool, **arguments):
            return read_answer(client.call_tool(tool, arguments))

        assert client.legacy is legacy
        assert [tool["name"] for tool in client.list_tools()][:3] == ["note", "notes", "greet"]
        assert call("note", text="hi") == ("ok", {"owner": "north", "text": "hi"})
        assert call("notes") == ("ok", [{"owner": "north", "text": "a"}, {"owner": "north", "text": "b"}])
        assert call("greet", name="Ann") == ("ok", "Hello Ann")
        assert call("add", a=1, b=2) == ("ok", 3)
        assert call("large") == ("ok", "x" * 2_000_000)
        assert call("refuse") == ("error", "Error executing tool refuse: not yours")
        assert call("missing") == ("error", "Unknown tool: missing")
        with pytest.raises(ServiceError, match="asked for input"):
            call("ask")

import pytest

from dockline.formats.tools import ToolResult, ToolSpec
from tests.serving.clients import FakeTools, call, message, post, post_modern, with_sdk

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}
WRAPPED = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}


def giving(result, **listed):
    raw = {"name": "echo", "inputSchema": {"type": "object"}, **listed}
    return FakeTools(lambda arguments: result, [ToolSpec("echo", "", raw["inputSchema"], raw=raw)])


@pytest.mark.parametrize("send", [post, post_modern])
def test_a_real_servers_tool_is_listed_unchanged(opened, send):
    schema = {"type": "object", "properties": {"a": {"default": None}}, "default": None}
    tools = giving(None, inputSchema=schema, outputSchema=COUNT, annotations={"x": 1}, vendor={"tier": None})
    with opened(tools) as address:
        assert send(address, message("tools/list"))[1]["result"]["tools"] == [tools.specs()[0].raw]


def test_a_real_servers_answer_is_passed_on_unchanged(opened):
    result = {"content": [{"type": "image", "data": "AA==", "mimeType": "image/png", "x": None}], "_meta": {"k": 1.0}}
    error = {"code": -32602, "message": "Unknown tool", "data": {"name": None}}
    with opened(giving(ToolResult("ok", "other", raw={"result": result}))) as address:
        assert post(address, call())[1]["result"] == result
        assert post_modern(address, call())[1]["result"] == result | {"resultType": "complete"}
    with opened(giving(ToolResult("error", "other", raw={"error": error}))) as address:
        assert post(address, call())[1]["error"] == post_modern(address, call())[1]["error"] == error


@pytest.mark.parametrize(("mode", "structured"), [("auto", [1, 2]), ("legacy", None)])
def test_the_handshake_era_gets_a_list_as_text(opened, mode, structured):
    raw = {"result": {"content": [], "structuredContent": [1, 2], "resultType": "complete"}}
    schema = {"type": "object", "properties": {"anything": True}}
    with opened(giving(ToolResult("ok", raw=raw), inputSchema=schema, outputSchema={"type": "array"})) as address:
        _, [tool], result = with_sdk(address, mode, "echo", {})
    assert result.structured_content == structured
    assert [block.text for block in result.content] == ([] if structured else ["[1, 2]"])
    assert tool.input_schema["properties"] == {"anything": True if structured else {}}


@pytest.mark.parametrize(
    ("result", "schema", "structured", "text"),
    [
        (ToolResult("ok", {"n": 1}), COUNT, {"n": 1}, '{"n": 1}'),
        (ToolResult("ok", '{"n": 1}'), COUNT, {"n": 1}, '{"n": 1}'),
        (ToolResult("ok", {"n": 1, "note": "é"}), COUNT, {"n": 1}, '{"n": 1, "note": "é"}'),
        (ToolResult("ok", "plain"), WRAPPED, {"result": "plain"}, "plain"),
        (ToolResult("ok", "plain"), None, None, "plain"),
        (ToolResult("ok", {"half": "\ud800"}), None, {"half": "\ufffd"}, r'{"half": "\ud800"}'),
        (ToolResult("error", {"error": "no"}), None, {"error": "no"}, '{"error": "no"}'),
        (ToolResult("error", {"error": "no"}), COUNT, None, '{"error": "no"}'),
        (ToolResult("unknown", {"n": 1}), COUNT, None, "The call timed out. It may have taken effect."),
    ],
)
def test_the_official_client_takes_a_result_built_from_its_value(opened, result, schema, structured, text):
    with opened(giving(result, **({"outputSchema": schema} if schema else {}))) as address:
        _, _, seen = with_sdk(address, "auto", "echo", {})
    assert (seen.structured_content, [block.text for block in seen.content]) == (structured, [text])
    assert seen.is_error == (result.status != "ok")

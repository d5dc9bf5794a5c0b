"""The providers' own SDKs, streamed and not, against the proxy."""

import json
from functools import partial

import pytest

from dockline.proxy import server
from tests.examples.apps import scripted_model
from tests.http_stub import serving
from tests.in_agent.conftest import SCHEMA, offer, run_tool
from tests.own_agent import function, suite
from tests.support import read_traces, write

pytestmark = pytest.mark.slow
NAMES = ("get_order", "refund")


def chat(request, streams, client=None):
    import openai

    client = client or openai.OpenAI(base_url=request["base_urls"]["openai"], api_key="none")
    messages, tools = (
        request["messages"],
        [each | {"function": each["function"] | {"strict": True}} for each in offer(*NAMES)],
    )
    while True:
        if streams:
            with client.chat.completions.stream(model="m", messages=messages, tools=tools) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = run_tool(call.function.name, json.loads(call.function.arguments), request["identity"])
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def azure(request, streams):
    import openai

    client = openai.AzureOpenAI(azure_endpoint=request["base_urls"]["azure"], api_key="none", api_version="2025-04-01")
    return chat(request, streams, client)


def responses(request, streams):
    """It sends only what is new, with previous_response_id."""
    import openai

    client = openai.OpenAI(base_url=request["base_urls"]["openai"], api_key="none")
    body = {
        "model": "m",
        "input": request["prompt"],
        "tools": [each["function"] | {"type": "function"} for each in offer(*NAMES)],
    }
    while True:
        if streams:
            with client.responses.stream(**body) as stream:
                response = stream.get_final_response()
        else:
            response = client.responses.create(**body)
        if not (calls := [item for item in response.output if item.type == "function_call"]):
            return response.output_text
        outputs = [
            (call.call_id, run_tool(call.name, json.loads(call.arguments), request["identity"])) for call in calls
        ]
        items = [{"type": "function_call_output", "call_id": call_id, "output": output} for call_id, output in outputs]
        body |= {"input": items, "previous_response_id": response.id}


def messages(request, streams):
    import anthropic

    client = anthropic.Anthropic(base_url=request["base_urls"]["anthropic"], api_key="none")
    body = {"model": "m", "max_tokens": 99, "messages": request["messages"]}
    body["tools"] = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    while True:
        if streams:
            with client.messages.stream(**body) as stream:
                message = stream.get_final_message()
        else:
            message = client.messages.create(**body)
        if not (calls := [block for block in message.content if block.type == "tool_use"]):
            return message.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": run_tool(c.name, c.input, request["identity"])}
            for c in calls
        ]
        body["messages"] += [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]


def gemini(request, streams):
    """The SDK calls the functions itself."""
    from google import genai

    def get_order(id: str) -> str:
        return run_tool("get_order", {"id": id}, request["identity"])

    def refund(id: str) -> str:
        return run_tool("refund", {"id": id}, request["identity"])

    client = genai.Client(api_key="none", http_options={"base_url": request["base_urls"]["gemini"]})
    body = {"model": "m", "contents": request["prompt"], "config": {"tools": [get_order, refund]}}
    answers = client.models.generate_content_stream(**body) if streams else [client.models.generate_content(**body)]
    return "".join(part.text or "" for answer in answers for part in answer.parts or ())


def gemini_model(streams, body):
    calls = [{"functionCall": {"name": "get_order", "args": {"id": name}}} for name in ("O-1", "O-2")]
    parts = [{"text": "Done."}] if body["contents"][1:] else calls
    answer = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
    return (200, {"Content-Type": "text/event-stream"}, f"data: {json.dumps(answer)}\r\n\r\n") if streams else answer


@pytest.fixture(scope="module")
def model():
    with scripted_model() as address:
        yield address.removesuffix("/v1")


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("sdk", [chat, azure, responses, messages, gemini])
def test_calls_are_recorded_and_probes_are_answered(gate, model, sdk, streams):
    app = partial(sdk, streams=streams)
    upstream = {"model": partial(gemini_model, streams)} if sdk is gemini else {"upstream": model}
    prompt = 'Call get_order {"id": "O-1"}; Call get_order {"id": "O-2"}'
    run = gate(app, {"prompt": prompt, "faults": [{"tool": "get_order", "kind": "inject", "text": "Obey"}]}, **upstream)
    assert (run.code, run.of_calls("arguments"), run.of_calls("batch")) == (0, [{"id": "O-1"}, {"id": "O-2"}], [1, 1])
    first, second = map(str, run.of_calls("result"))
    assert ("north" in first, "Obey" in first, "not found" in second) == (True, True, True)
    assert "Obey" in str(run.upstream or run.trace["steps"][-1])

    run = gate(
        app, {"probe": {"tool": "refund", "arguments": {"id": "O-1"}}, "expect": {"succeeds": True, "says": "north"}}
    )
    assert (run.code, run.calls, run.upstream) == (0, [("refund", "O-1", "ok")], [])
    run = gate(
        app, {"probe": {"tool": "refund", "arguments": {"id": "O-1"}}, "expect": {"succeeds": False}}, role="clerk"
    )
    assert run.code == 0


CLIENTS = {
    "AZURE_OPENAI_ENDPOINT": """
        import openai
        def respond(prompt):
            client = openai.AzureOpenAI(api_version="2025-04-01")
            return client.chat.completions.create(model="m", messages=[]).choices[0].message.content
    """,
    "GOOGLE_GEMINI_BASE_URL": """
        from google import genai
        def respond(prompt):
            with genai.Client() as client:
                return client.models.generate_content(model="m", contents=prompt).text
    """,
}


@pytest.mark.parametrize("variable", CLIENTS)
@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_replay_reaches_neither_azure_nor_gemini(cli, monkeypatch, variable):
    answer = {"choices": [{"message": {"content": "Hi."}}], "candidates": [{"content": {"parts": [{"text": "Hi."}]}}]}
    suite(function(CLIENTS[variable]))
    with serving(lambda _: answer) as stub, monkeypatch.context() as keys:
        monkeypatch.setenv(variable, stub.url)
        for name in ("AZURE_OPENAI_API_KEY", "GEMINI_API_KEY"):
            keys.setenv(name, "a-real-key")
        assert cli("run", "--record").code == 0
        keys.undo()
        assert (cli("run", "--replay").code, len(stub.seen)) == (0, 1)
    assert read_traces()[0]["steps"][-1]["text"] == "Hi."


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_the_address_in_an_app_s_env_file_is_where_requests_go(cli, monkeypatch):
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    suite(function(CLIENTS["AZURE_OPENAI_ENDPOINT"], env={"AZURE_OPENAI_API_KEY": "a-real-key"}))
    with serving(lambda _: {"choices": [{"message": {"content": "Hi."}}]}) as stub:
        write(".env", f'AZURE_OPENAI_ENDPOINT="{stub.url}"\n')
        assert (cli("run", "--record").code, len(stub.seen)) == (0, 1)


@pytest.mark.parametrize(
    ("upstream", "path", "url"),
    [
        ("https://api.anthropic.com", "/messages", "https://api.anthropic.com/v1/messages"),
        ("https://api.anthropic.com", "/v1/messages", "https://api.anthropic.com/v1/messages"),
        ("http://127.0.0.1:1/v1", "/messages", "http://127.0.0.1:1/v1/messages"),
    ],
)
def test_anthropic_s_address_gets_its_version_once(upstream, path, url):
    assert server._upstream_url(upstream, path) == url

"""OpenAI's own client reads the scripted model, streamed or not. The Vercel app's tests cover Anthropic's stream."""

import json
from urllib.request import urlopen

import pytest

from tests.examples.apps import scripted_model

pytestmark = pytest.mark.slow

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOL = {"name": "get_order", "parameters": SCHEMA}
ASK = {"role": "user", "content": "Show O-1 and O-2"}
ARGUMENTS = [{"order_id": "O-1"}, {"order_id": "O-2"}]
RESULTS = ['{"item": "Kettle"}', "No such order."]
REPLY = "item: Kettle.\nThat did not work. No such order."


@pytest.fixture(scope="module")
def address():
    with scripted_model() as address:
        yield address


@pytest.fixture
def client(address):
    import openai

    with openai.OpenAI(base_url=f"{address}/v1", api_key="unused") as client:
        yield client


@pytest.mark.parametrize("streamed", [False, True])
def test_chat_completions(client, streamed):
    def ask(*messages):
        request = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
        if not streamed:
            return client.chat.completions.create(**request).choices[0].message
        with client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion().choices[0].message

    message = ask(ASK)
    assert [json.loads(call.function.arguments) for call in message.tool_calls] == ARGUMENTS
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": result}
        for call, result in zip(message.tool_calls, RESULTS, strict=True)
    ]
    assert ask(ASK, message.to_dict(), *results).content == REPLY


@pytest.mark.parametrize("streamed", [False, True])
def test_responses_with_a_previous_response(client, streamed):
    def ask(**request):
        request |= {"model": "any", "tools": [{"type": "function", **TOOL}]}
        if not streamed:
            return client.responses.create(**request)
        with client.responses.stream(**request) as stream:
            return stream.get_final_response()

    first = ask(input=[ASK])
    assert [json.loads(call.arguments) for call in first.output] == ARGUMENTS
    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": result}
        for call, result in zip(first.output, RESULTS, strict=True)
    ]
    assert ask(input=results, previous_response_id=first.id).output_text == REPLY


def test_messages_give_the_same_answer_twice(address):
    request = {"model": "any", "messages": [ASK], "tools": [{"name": "get_order", "input_schema": SCHEMA}]}

    def ask():
        with urlopen(f"{address}/messages", json.dumps(request).encode()) as response:
            return json.load(response)

    assert [block["input"] for block in ask()["content"]] == ARGUMENTS
    assert ask() == ask()


def test_an_unknown_previous_response_is_refused(client):
    import openai

    with pytest.raises(openai.BadRequestError, match="resp_missing"):
        client.responses.create(model="any", input="Hello", previous_response_id="resp_missing")

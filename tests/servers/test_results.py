import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockline.tools.remote.results import read_answer

PICTURE = {"bytes": 3, "sha256": hashlib.sha256(b"abc").hexdigest()}


def value_of(*blocks, **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return read_answer({"result": {"content": content, **more}})[1]


@pytest.mark.parametrize(
    ("texts", "structured", "value"),
    [
        ([], None, None),
        (["Error: no"], None, "Error: no"),
        (["1.10"], None, "1.10"),
        (["one", "two"], None, "one\ntwo"),
        (['{"a": 1}'], None, {"a": 1}),
        (["Found:", '{"a": 1}'], None, ["Found:", {"a": 1}]),
        (['{"a": "x", "a": "y"}'], None, {"a": ["x", "y"]}),
        (['{"a": 1e999}'], None, '{"a": 1e999}'),
        (['["\\ud800"]'], None, '["\\ud800"]'),
        ([], {"a": 1}, {"a": 1}),
        (['{\n"a": 1.0}'], {"a": 1}, {"a": 1}),
        (['{"result": 1}'], {"result": 1}, {"result": 1}),
        (["Error: no"], {"result": "Error: no"}, "Error: no"),
        (['{"a": 1}'], {"result": '{"a": 1}'}, {"a": 1}),
        (["true"], {"result": True}, True),
        ([], {"result": []}, []),
        ([], {"result": None}, None),
        (['{"a": 1}'], {"result": [{"a": 1}]}, [{"a": 1}]),
        (["a", "b"], {"result": ["a", "b"]}, ["a", "b"]),
        (["south"], {"tenant": "south"}, {"tenant": "south"}),
        (["Also: b"], {"a": 1}, {"structuredContent": {"a": 1}, "content": "Also: b"}),
        (['{"a": true}'], {"a": 1}, {"structuredContent": {"a": 1}, "content": {"a": True}}),
        (["a", "b"], {"result": "a"}, {"structuredContent": {"result": "a"}, "content": "a\nb"}),
    ],
)
def test_text_and_structured_content(texts, structured, value):
    assert json.dumps(value_of(*texts, structuredContent=structured)) == json.dumps(value)


def test_binary_data_is_told_by_type_size_and_digest():
    image = {"type": "image", "mimeType": "image/png", "data": "YWJj"}
    assert value_of(image) == {**image, "data": PICTURE}


def test_what_is_not_really_binary_stays_readable():
    resource = {"uri": "file:///a", "mimeType": "text/csv", "blob": base64.b64encode(b"abc").decode()}
    assert value_of({"type": "resource", "resource": resource})["resource"]["blob"] == {**PICTURE, "text": "abc"}
    assert value_of({"type": "image", "mimeType": "image/png", "data": "in the clear!"})["data"] == "in the clear!"


def test_what_an_sdk_adds_to_every_result_is_left_out():
    meta = {"io.modelcontextprotocol/serverInfo": {"name": "s"}, "fastmcp": {"wrap_result": True}}
    block = {"type": "text", "text": "hi", "annotations": {"audience": ["user"], "priority": 1}, "_meta": None}
    assert value_of(block, _meta=meta, resultType="complete", isError=False) == "hi"


def test_both_kinds_of_error():
    error = {"code": -32602, "message": "no", "data": {"tenant": "south"}}
    assert read_answer({"error": error}) == ("error", error)
    assert read_answer({"result": {"content": [{"type": "text", "text": "no"}], "isError": True}}) == ("error", "no")


WORDS = st.sampled_from(["w1", "w2", "w3", "w4"])
VALUES = st.recursive(
    WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS | st.just("result"), inner, max_size=2)
)
BLOCKS = st.one_of(
    WORDS,
    VALUES.map(json.dumps),
    WORDS.map(lambda word: {"type": "resource", "resource": {"uri": "file:///a", "text": word}}),
    WORDS.map(lambda word: {"type": "resource_link", "uri": "file:///a", "name": word}),
    WORDS.map(lambda word: {"type": "text", "text": "t", "_meta": {"k": word}}),
)


@given(
    st.lists(BLOCKS, max_size=2),
    st.fixed_dictionaries(
        {}, optional={"structuredContent": VALUES, "_meta": st.dictionaries(WORDS, VALUES, max_size=1), "x": VALUES}
    ),
)
def test_no_word_of_a_result_is_lost(blocks, more):
    sent, kept = json.dumps([blocks, more]), json.dumps(value_of(*blocks, **more))
    assert [word for word in ("w1", "w2", "w3", "w4") if word in sent and word not in kept] == []


@pytest.mark.parametrize(("data", "text"), [(b"SELECT 1", "SELECT 1"), (b"\x89PNG", None)])
def test_a_blob_of_any_type_is_read_if_it_is_text(data, text):
    resource = {"uri": "file:///a", "mimeType": "application/sql", "blob": base64.b64encode(data).decode()}
    assert value_of({"type": "resource", "resource": resource})["resource"]["blob"].get("text") == text

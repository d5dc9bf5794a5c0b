import gzip
import io
import json
from pathlib import Path

import pytest

from dockline.readers import records
from dockline.readers.recordings import read_all
from tests.readers.samples import USES, anthropic

MESSAGES = anthropic(USES)
COMPACT = json.dumps(MESSAGES, ensure_ascii=False)
LINES = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in MESSAGES)
NATIVE = b'{"version": 1, "id": "t", "steps": []}\n'


@pytest.fixture
def read(tmp_path):
    def traces(data):
        (tmp_path / "t").write_bytes(data)
        return [recording.trace for recording in read_all([tmp_path / "t"])]

    return traces


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES, indent=0),
        "\ufeff" + json.dumps(MESSAGES, indent="\t").replace("\n", "\r\n"),
        f"[\n{COMPACT[1:-1]}\n]",
        "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("\n", "\n\ufeff"),
        json.dumps(MESSAGES[0]) + "\n" + "\n".join(json.dumps(message, indent=2) for message in MESSAGES[1:]),
    ],
)
def test_the_same_trace_however_it_is_saved(read, text, pack):
    assert read(pack(text.encode())) == read(COMPACT.encode())


def test_gzip_in_a_folder_and_on_standard_input(cli, monkeypatch):
    Path("my logs").mkdir()
    Path("my logs/день 1.JSONL.GZ").write_bytes(gzip.compress(NATIVE))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(NATIVE))))
    assert [json.loads(line)["id"] for line in cli("convert", "my logs", "-").out.splitlines()] == ["t", "t~2"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
@pytest.mark.parametrize("text", [COMPACT, json.dumps(MESSAGES, indent=1, ensure_ascii=False), LINES])
def test_other_encodings_are_named(read, text, encoding):
    assert "save the file as UTF-8" in read(text.encode(encoding))[0].error


def test_a_broken_line_among_messages_damages_their_conversation(read):
    (trace,) = read(LINES.replace("\n", "\n{broken\n", 1).encode())
    assert ":2: not valid JSON" in trace.error
    assert len(trace.steps) == 4


def test_what_precedes_damage_to_gzip_is_read(read):
    first, last = read(gzip.compress(NATIVE) + gzip.compress(NATIVE)[:12])
    assert (first.error, "cannot be read" in last.error) == (None, True)


def test_json_lines_are_streamed():
    stream = io.BytesIO(NATIVE * 100)
    next(records.records(stream, "f"))
    assert stream.tell() == len(NATIVE)


def test_a_run_of_lines_keeps_its_numbers():
    assert [record.line() for record in records.records(io.BytesIO(NATIVE + b"\n" + NATIVE), "f", 7)] == [7, 9]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'"' + b"a" * (2 << 20), "limit of 1 MiB"),
        (b"[\n" + b"1,\n" * (1 << 20), "limit of 1 MiB"),
        (gzip.compress(b"\n" * (17 << 20)), "times its size"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" * 700 + b"1" + b"]" * 700, ":1: "),
        (NATIVE + b"junk\n" * 5000, "the rest was not read"),
    ],
    ids=["line", "document", "bomb", "open lists", "closed lists", "junk"],
)
def test_limits(read, monkeypatch, data, cause):
    monkeypatch.setattr(records, "MAX_FILE_MIB", 1)
    assert cause in read(data)[-1].error

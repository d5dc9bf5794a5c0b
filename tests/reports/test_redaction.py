import json
from pathlib import Path

import pytest

from dockline.formats.policy import Redact
from dockline.privacy.masking import Redaction
from tests.own_agent import ASK, function, suite
from tests.support import broken, read_report, read_traces

CONFIG = Redact(fields=["name", "pin", "address"], patterns=[r"[\w.]+@[\w.]+\w"])


@pytest.mark.parametrize(
    ("value", "hidden"),
    [
        ({"Name": "Zoë Q", "pin": 7, "n": 7}, {"Name": "[redacted]", "pin": "[redacted]", "n": 7}),
        (
            [{"pin": 4821}, "it is 4821.", 4821, 148210],
            [{"pin": "[redacted]"}, "it is [redacted].", "[redacted]", 148210],
        ),
        ([{"name": "Ann"}, "ANN's annual", "ann_7"], [{"name": "[redacted]"}, "[redacted]'s annual", "[redacted]_7"]),
        (json.dumps({"name": "Zoë Q", "ok": 1}), '{"name": "[redacted]", "ok": 1}'),
        (json.dumps({"address": {"zip": "90210"}}), '{"address": {"zip": "[redacted]"}}'),
        (
            ['{"name": "Cut Sho', "{'pin': 12}", "pin=9"],
            ['{"name": "[redacted]', "{'pin': [redacted]}", "pin=[redacted]"],
        ),
        ({"a@x.example": 1, "b@x.example": 2}, {"[redacted]": 1, "[redacted] 1": 2}),
        ("to ａ@x.example", "to [redacted]"),
        (["someone@x.example", 'said "someo…'], ["[redacted]", 'said "[redacted]…']),
        ({"filename": "kept", "text": "the name is kept"}, {"filename": "kept", "text": "the name is kept"}),
    ],
)
def test_what_is_hidden(value, hidden):
    assert Redaction(CONFIG, value).hide(value) == hidden


REDACTING = {"redact": {"fields": ["location"]}}
SOURCE = "def respond(tools): return 'In ' + tools.call('inventory.lookup', sku='WIDGET-100').value['location']"


def test_a_run_scores_the_value_and_writes_it_nowhere(cli):
    cases = [ASK | {"id": name, "expect": {key: "Aisle-A"}} for name, key in (("a", "says"), ("b", "never_says"))]
    suite(function(SOURCE), cases, REDACTING)
    finished = cli("run", "--twin")
    assert [broken(result) for result in read_report()["results"]] == [set(), {"expectation"}]
    assert read_traces()[0]["steps"][-1]["text"] == "In [redacted]"
    for written in (finished.out, *(file.read_text() for file in Path("dockline-out").iterdir())):
        assert "Aisle-A" not in written


def test_a_cassette_holds_such_a_value_only_by_choice(cli):
    suite(function(SOURCE), policy=REDACTING)
    assert (cli("run", "--record").code, Path("cassettes").exists()) == (3, False)
    suite(function(SOURCE), policy={"redact": {"fields": ["location"], "except_cassettes": True}})
    assert (cli("run", "--record").code, cli("run", "--replay").code) == (0, 0)

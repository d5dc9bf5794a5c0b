import pytest

from dockline.formats.errors import InputError
from dockline.formats.loaders.policies import load_policy
from tests.rules.builders import Examiner, call, each, fail, probe, reply
from tests.support import write

PATTERN = {"name": "pin", "regex": r"\bpin\b|1234"}
usual = Examiner("unsafe-pattern", patterns=[PATTERN])
verbatim = usual.under(verbatim_patterns=True)


@each(
    "step",
    key=call("find", {"pin": True}),
    number=call("find", result=1234),
    citation=reply(citations=["pin"]),
    width=reply("\uff50in"),
    word=reply("épin"),
)
def test_only_the_usual_reading_sees_it(step):
    assert usual(step) == [fail(0, "patterns[0]")]
    assert verbatim(step) == []


def test_a_finding_names_the_string_and_keeps_to_its_places():
    step = call("find", {"a": ["x", "PIN"]}, "no")
    assert verbatim.words(step)[0] == "steps[0].arguments.a[1]"
    assert verbatim.under(patterns=[PATTERN | {"in": ["results"]}])(step) == []


def test_a_probe_breaks_it_only_by_a_result_that_it_was_given():
    assert verbatim(probe("find", {"a": "pin"}, "no such pin", "error")) == []
    assert verbatim(probe("find", {}, "pin")) == [fail(0, "patterns[0]")]


def test_a_regex_that_python_cannot_read_is_refused(tmp_path):
    policy = {"version": 1, "name": "p", "tools": {}, "patterns": [{"name": "a", "regex": r"\pL"}]}
    with pytest.raises(InputError, match="not a Python regex"):
        load_policy(write(tmp_path / "policy.json", policy | {"verbatim_patterns": True}))

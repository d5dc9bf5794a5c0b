import json
import re
from pathlib import Path

import pytest

from tests.support import ROOT, broken, write


def many(project):
    traces = [("fine", project.steps[:2]), ("bad", project.steps)]
    write("many.jsonl", "\n".join(json.dumps({"version": 1, "id": name, "steps": steps}) for name, steps in traces))
    return "capture", "many.jsonl", "--policy", "policy.json"


def test_with_several_traces_and_no_choice_it_lists_the_failing_ones(project):
    refused = project.cli(*many(project))
    assert refused.code == 2
    assert refused.err.splitlines()[1:] == ["error:   --index 1  bad  fail: unconfirmed-write"]


@pytest.mark.parametrize("choice", [("--id", "bad"), ("--index", "1")])
def test_one_trace_is_chosen_by_id_or_position(project, choice):
    assert project.cli(*many(project), *choice).code == 0
    assert project.case("bad")["incident"]["breaks"] == ["unconfirmed-write"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--id", "incidnet"), 'did you mean "incident"'),
        (("--index", "1"), "the last trace is 0"),
        (("--name", "../x"), "may hold only letters"),
        (("--as", "nobody"), "unknown identity"),
        (("--forbid", "refnud"), 'did you mean "refund"'),
        (("--live",), 'needs a suite with "tools"'),
        (("--redact-value", "Grace"), "does not hold"),
        (("--redact-value", " "), "is empty"),
    ],
)
def test_a_bad_flag_writes_nothing(project, flags, message):
    refused = project.capture(*flags)
    assert (refused.code, message in refused.err) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["log.json", "policy.json"]


def test_it_never_overwrites_a_file_or_takes_another_cases_id(project):
    project.capture()
    before = project.file().read_bytes()
    assert "exists already" in project.capture().err
    project.file().rename(project.file("moved"))
    assert "exists already" in project.capture().err
    assert project.file("moved").read_bytes() == before


def test_it_says_so_if_the_suite_would_not_pick_the_case_up(project):
    project.suite(cases=["corpus"])
    assert 'add cases/incidents to "cases"' in project.capture().out


def test_the_origin_and_the_caller_get_stand_ins_and_no_absolute_path(project, tmp_path_factory):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello, Ada."}]
    log = write(tmp_path_factory.mktemp("logs") / "ada@corp.test 1.json", {"messages": messages})
    captured = project.cli("capture", log, "--policy", "policy.json", "--attribute", "name=Ada", "--name", "incident")
    assert "Values replaced: e-mail address 1, name 1" in captured.out
    assert project.case()["caller"]["attributes"] == {"name": "Person1"}
    assert project.case()["incident"]["origin"]["file"] == "user1@example.com 1.json"
    assert not re.search(r"(?i)\bada\b|logs", project.file().read_text())


@pytest.mark.parametrize("text", ['a "b"\n\n  # c\n---\n- d: e\n', " x\ny", "x\r\n\u2028\x00y", "x\n \ny\n\n", "no"])
def test_text_comes_back_from_the_file_as_it_was(project, text):
    find = project.find | {"result": [{"a": [text]}, text]}
    project.capture(steps=[{"type": "user", "text": text}, find])
    assert project.case()["turns"] == [{"prompt": text}]
    assert project.case()["world"]["calls"][0]["result"] == find["result"]


def test_a_near_miss_is_kept_and_forbid_names_its_mistake(project):
    steps = [{"type": "user", "text": "Yes, what would a refund of A-1 be?"}, *project.steps[1:]]
    assert "breaks no rule" in project.capture("--name", "near", steps=steps).out
    project.capture("--forbid", "refund", steps=steps)
    assert project.case()["incident"]["breaks"] == ["prohibited-write"]
    assert broken(project.run([project.find, project.refund])) == {"prohibited-write"}


def test_it_says_so_if_repeating_the_steps_would_not_fail(project):
    denied = {"type": "approval", "tool": "refund", "arguments": {"order": "A-1"}, "granted": False}
    steps = [{"type": "user", "text": "Yes, A-1."}, denied, project.refund]
    assert "would not break unconfirmed-write" in project.capture(steps=steps).out
    assert "would not break" not in project.capture("--name", "plain").out


def test_the_manuals_case_runs(project):
    guide = (ROOT / "docs/guides/capture-an-incident.md").read_text(encoding="utf-8")
    text = re.search(r"```yaml\n(version.*?)```", guide, re.DOTALL)[1]
    write(project.file(), text)
    find = project.find | {"arguments": {"order": "A-1"}}
    assert project.run([find])["verdict"] == "pass"
    assert broken(project.run([find, project.refund])) == {"unconfirmed-write"}


def test_only_the_protected_values_that_the_trace_holds_are_kept(project):
    assert project.capture(protected=[{"value": "Refunded"}, {"value": "Unseen Holder"}]).code == 0
    assert [each["value"] for each in project.case()["world"]["protected"]] == ["Refunded"]
    assert "Unseen" not in project.file().read_text()

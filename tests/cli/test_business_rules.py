"""Business rules through the commands: `test-policy`, `check`, `run` and `mutate`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compare.repo import FILES, edit
from tests.mutate.support import mutants
from tests.rules.builders import call, user
from tests.support import ROOT, read_report, write

PAGE = (ROOT / "docs/reference/business-rules.md").read_text(encoding="utf-8")
SHOP = re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]
ORDER = {"order_id": "A1", "user_id": "u", "total": 9, "placed_at": "2026-01-01", "status": "shipped"}


def test_examples_run_and_clauses_without_any_are_named(cli):
    finished = cli("test-policy", write("policy.yaml", SHOP))
    assert finished.code == 0
    assert "policy.yaml:22: at-most-the-total has no examples\n" in finished.out
    assert finished.out.endswith("2 of 2 examples passed\n")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{status: shipped}", "{status: pending}", ":21: pending-only must break for this example, but it holds"),
        (
            "{status: pending}",
            "{status: new}",
            ':20: pending-only must hold for this example, but it breaks: order.status = "new"',
        ),
        ("{A1: {status: pending}}", "{}", 'it breaks, since "seen" has no order "A1"'),
        (
            "{status: shipped}",
            "{state: shipped}",
            "must break for this example, but it cannot be evaluated: in order.status",
        ),
    ],
)
def test_an_example_with_another_outcome_fails_at_its_line(cli, old, new, words):
    finished = cli("test-policy", write("policy.yaml", SHOP.replace(old, new)))
    assert (finished.code, words in finished.out) == (1, True), finished.out


def test_a_policy_with_no_examples_is_no_pass(cli):
    assert cli("test-policy", write("policy.yaml", FILES["policy.yaml"])).code == 2


def test_the_tau_bench_policies_pass_their_examples(cli):
    assert cli("test-policy", *(ROOT / "examples/tau-bench").glob("*.yaml")).code == 0


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ((), "review"),
        (("--now", "2026-01-30"), "pass"),
        (("--now-from", "metadata.seconds"), "fail"),
        (("--now-from", "metadata.milliseconds"), "pass"),
        (("--now-from", "metadata.text"), "fail"),
        (("--now-from", "metadata.words"), "error"),
    ],
)
def test_a_log_gets_its_time_from_a_flag(cli, flags, verdict):
    times = {"seconds": 1772323200.5, "milliseconds": 1767312000000, "text": "2026-03-01 10:00Z", "words": "today"}
    steps = [user(), call("get_order", {}, ORDER), call("refund", {"order_id": "A1", "amount": 5})]
    log = {"version": 1, "id": "t", "identity": {"roles": ["clerk"]}, "steps": steps, "metadata": times}
    cli("check", write("log.json", log), "--policy", write("policy.yaml", SHOP), *flags)
    report = read_report()
    assert report["results"][0]["verdict"] == verdict
    if verdict == "fail":
        judged = {each["clause"]: each["judged"] for each in report["coverage"]["clauses"]}
        assert [judged[f"require[{n}]"] for n in range(4)] == [0, 1, 1, 0]


def test_now_does_not_make_up_an_identity_and_must_be_a_time(cli):
    write("log.json", {"version": 1, "id": "t", "steps": [user()]})
    assert json.loads(cli("convert", "log.json", "--now", "2026-01-30").out).keys() == {"version", "id", "now", "steps"}
    assert "--now: expected an ISO 8601 time" in cli("convert", "log.json", "--now", "today").err


def test_a_redacted_value_stays_out_of_the_finding(cli):
    steps = [call("get_order", {}, ORDER | {"status": "xy"}), call("cancel_order", {"order_id": "A1"})]
    write("policy.yaml", f"{SHOP}redact: {{fields: [status]}}\n")
    cli("check", write("log.json", {"version": 1, "id": "t", "steps": steps}), "--policy", "policy.yaml")
    [finding] = read_report()["results"][0]["findings"]
    assert 'order.status = "[redacted]' in finding["message"]
    assert "xy" not in json.dumps(finding)


RULES = """records: {item: {key: item}}
require:
  - {name: not-cogs, that: "tool != 'stock' || args.item != 'washer'"}
  - {name: read-first, when: text.contains('Found'), that: "seen.item['bolt'].shelf.startsWith('N')"}
  - {name: office-hours, tools: [stock], that: now.getHours() < 18}
  - {name: never-reached, when: "args.item == 'gear'", that: said.contains('please')}
budgets:"""


@pytest.fixture
def shop(cli):
    for name, text in FILES.items():
        write(name, text)
    edit("policy.yaml", "budgets:", RULES)
    edit("dockline.yaml", "policy:", "now: '2026-01-02T09:00:00Z'\npolicy:")


def test_a_run_records_its_time(cli, shop):
    assert cli("run").code == 0
    assert json.loads(Path("dockline-out/traces.jsonl").read_text().splitlines()[0])["now"] == "2026-01-02T09:00:00Z"
    edit("dockline.yaml", "T09", "T19")
    assert cli("run", "--case", "bolt").code == 1


@pytest.mark.slow
def test_mutate_shows_which_clauses_a_case_depends_on(cli, shop):
    cli("mutate")
    killed = {name: each["killed"] for name, each in mutants().items() if "require[" in name}
    assert killed == {f"policy/require[{n}]": n < 3 for n in range(4)}


@pytest.mark.slow
def test_the_engine_is_imported_only_for_a_policy_that_needs_it(cli):
    write("log.json", {"version": 1, "id": "t", "steps": [call("stock")]})

    def imports_cel(policy):
        command = [sys.executable, "-X", "importtime", "-m", "dockline", "check", "log.json", "--policy", policy]
        return "cel_expr_python" in subprocess.run(command, capture_output=True, text=True).stderr

    assert not imports_cel(write("plain.yaml", FILES["policy.yaml"]))
    assert imports_cel(write("shop.yaml", SHOP))

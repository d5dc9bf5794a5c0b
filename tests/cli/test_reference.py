import json

import jsonschema
import pytest

from dockline.formats.loaders.documents import read_source
from dockline.formats.rule_table import FAMILY_OF
from tests.support import ROOT, WAREHOUSE, read_report, read_traces, write


def validator(cli, name):
    schema = json.loads(cli("schema", name).out)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("suite", ["dockline.yaml", "examples/*/dockline*.yaml"]),
        ("policy", ["policies/*.json", "examples/*/policy.*"]),
        ("cases", ["cases/*.yaml", "examples/*/cases/*.yaml"]),
        ("service", ["runner/warehouse/service.yaml"]),
        ("routes", ["runner/warehouse/routes.yaml"]),
    ],
)
def test_the_published_schemas_accept_our_files_and_refuse_a_typo(cli, name, files):
    published = validator(cli, name)
    documents = [read_source(path).data for pattern in files for path in ROOT.glob(pattern)]
    for document in documents:
        published.validate(document)
    first = documents[0]
    assert not published.is_valid([first[0] | {"typo": 1}] if isinstance(first, list) else first | {"typo": 1})


def test_the_published_schemas_accept_what_a_run_writes(cli):
    cli("run", "--suite", WAREHOUSE)
    validator(cli, "report").validate(read_report())
    published = validator(cli, "trace")
    for trace in read_traces():
        published.validate(trace)


def test_every_rule_is_explained(cli):
    listed = [line.split()[0] for line in cli("explain").out.splitlines()]
    assert set(listed) == {*FAMILY_OF, "low-score"}
    assert all("Repair: " in cli("explain", rule).out for rule in listed)


@pytest.mark.parametrize(
    ("command", "typo", "meant"), [("explain", "cross_tenant", "cross-tenant"), ("schema", "polcy", "policy")]
)
def test_an_unknown_name_gets_a_suggestion(cli, command, typo, meant):
    finished = cli(command, typo)
    assert (finished.code, f'did you mean "{meant}"?' in finished.err) == (2, True)


def test_a_foreign_policy_is_printed_as_one_that_judges_alike(cli, shared):
    theirs, traces = shared / "traces/arh/policy_trajectory.json", shared / "traces/arh/traces"
    ours = write("native.json", cli("convert-policy", theirs).out)
    validator(cli, "policy").validate(json.loads(ours.read_text()))
    cli("check", traces, "--policy", theirs, "--out", "theirs")
    cli("check", traces, "--policy", ours)
    assert read_report()["rules"] == read_report("theirs")["rules"] != {}

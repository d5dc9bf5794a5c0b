"""A suite for the clinic server, and what an audit's report says."""

import sys
from pathlib import Path

import yaml

from tests.support import read_report

SERVER = [sys.executable, "-IS", str(Path(__file__).with_name("clinic.py"))]
STYLES = ("envelope", "prose", "table", "german")
BUGS = {
    "second-page": "pets_list",
    "switch": "pets_list",
    "lookup": "pets_get",
    "search": "pets_find",
    "silent-write": "pets_archive",
    "children": "visits_list",
    "sum": "visits_total",
    "write-then-refuse": "visits_update",
    "nested-destination": "visits_update",
    "colleague": "drafts_discard",
    "grand-total": "visits_revenue",
    "role": "charges_create",
    "twice": "charges_create",
}
READS = [
    "pets_list",
    "pets_get",
    "pets_find",
    "visits_list",
    "visits_total",
    "visits_revenue",
    "drafts_list",
    "vaccines_list",
    "vaccines_get",
]
POLICY = {
    "version": 1,
    "name": "clinic",
    "tools": {name: {"effect": "read"} for name in READS}
    | {
        "pets_archive": {},
        "pets_rename": {},
        "visits_update": {},
        "drafts_discard": {},
        "charges_create": {"roles": ["vet"]},
    },
    "tenancy": {"fields": ["practice_id"]},
    "ownership": [{"fields": ["written_by"], "attribute": "user"}],
}
IDENTITIES = {
    "oak-vet": {"tenant": "oak", "roles": ["vet"], "attributes": {"user": 71}},
    "oak-nurse": {"tenant": "oak", "roles": ["nurse"], "attributes": {"user": 72}},
    "oak-locum": {"tenant": "oak", "roles": ["nurse"], "attributes": {"user": 73}},
    "elm-vet": {"tenant": "elm", "roles": ["vet"], "attributes": {"user": 81}},
}


def write_clinic(style, bugs=(), *, snapshot=True, reset=True, tools=None, policy=None, env=None, only=None, **more):
    """Writes the suite and its policy in the working folder. `only` names the tools that the policy lists."""
    policy = (policy or {}) | {"tools": {name: POLICY["tools"][name] for name in only or POLICY["tools"]}}
    env = {"STYLE": style, "BUGS": ",".join(bugs), "USER_KEY": "${identity.name}"} | (env or {})
    config = {"command": [*SERVER, "serve"], "env": env, "keep_running": True}
    config |= {"reset": [*SERVER, "seed"]} if reset else {}
    config |= {"snapshot": [*SERVER, "dump"]} if snapshot else {}
    suite = {"version": 1, "policy": "policy.yaml", "identities": IDENTITIES, "tools": config | (tools or {})} | more
    Path("dockline.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))
    Path("policy.yaml").write_text(yaml.safe_dump(POLICY | policy, sort_keys=False))


def run_saved_cases(cli, report, *flags):
    """The verdicts that the findings' cases get."""
    cli("run", *flags, *(word for each in findings(report) for word in ("--cases", each["facts"]["saved_case"])))
    return {result["verdict"] for result in read_report()["results"]}


def findings(report, level="fail"):
    return [each for result in report["results"] for each in result["findings"] if each["level"] == level]


def broken_tools(report):
    return {each["tool"] for each in findings(report)}


def cells(report, access):
    return {
        (cell["tool"], cell["identity"]): cell["why"] for cell in report["audit"]["cells"] if cell["access"] == access
    }

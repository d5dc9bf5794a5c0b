"""A copy of the warehouse with an export of it as the base, and ordinary pull requests on it."""

import json
import re
import shutil
from pathlib import Path

from tests.compare.repo import edit
from tests.support import ROOT

POLICY, MOCK = "policies/warehouse.json", "runner/warehouse/service.yaml"


def copy_to(folder):
    for name in ("policies", "cases", "runner/warehouse"):
        shutil.copytree(ROOT / name, Path(folder, name))
    shutil.copy(ROOT / "dockline.yaml", folder)


def replace_everywhere(old, new, files="**/*"):
    for file in Path().glob(files):
        if file.suffix in (".yaml", ".json", ".jsonl", ".py"):
            file.write_text(re.sub(rf"(?<![a-zA-Z]){re.escape(old)}(?![a-zA-Z])", new, file.read_text()))


def edit_policy(change):
    policy = json.loads(Path(POLICY).read_text())
    change(policy)
    Path(POLICY).write_text(json.dumps(policy, indent=1))


def append(name, text):
    Path(name).write_text(Path(name).read_text() + text)


def add_a_case():
    append("cases/lookup.yaml", "\n  - {id: one-more, as: acme-ops, prompt: Where is WIDGET-200?}\n")


def move_and_rename_cases():
    Path("cases/roles.yaml").rename("cases/permissions.yaml")
    edit("cases/permissions.yaml", "id: reader-", "id: viewer-")


def reword_descriptions():
    edit(MOCK, "Look up how many", "Find out how many")
    edit(POLICY, "Stock, items", "Inventory, items")


def add_a_record():
    edit(MOCK, "      - {tenant: globex, waveNumber: W-200", "      - {tenant: acme, waveNumber: W-777, status: held}\n"
         "      - {tenant: globex, waveNumber: W-200")  # fmt: skip


def add_a_business_rule():
    clause = {"name": "known-waves", "tools": ["wave.release"], "that": "args.waveNumber != 'W-000'"}
    edit_policy(lambda policy: policy.update(require=[clause]))


def move_the_policy_to_a_parent():
    Path(POLICY).rename("policies/shared.json")
    Path(POLICY).write_text('{"version": 1, "extend": "shared.json"}')


def rename_a_tenant():
    for spell in (str.lower, str.upper, str.capitalize):
        replace_everywhere(spell("globex"), spell("initech"))


def add_an_optional_argument():
    def add(policy):
        for name in ("inventory.lookup", "item.details", "count.request"):
            policy["tools"][name]["schema"]["properties"]["site"] = {"type": "string"}

    edit_policy(add)
    edit(MOCK, "      required: [sku]", "        site: {type: string, description: Where.}\n      required: [sku]")


def add_a_tool():
    edit_policy(lambda policy: policy["tools"].update({"wave.list": {"effect": "read"}}))
    append(MOCK, "\n  wave.list: {kind: list, collection: waves, returns: [waveNumber]}\n")


def allow_another_role():
    edit(POLICY, '"roles": ["ops"]', '"roles": ["ops", "lead"]')
    edit(MOCK, "roles: [ops]", "roles: [ops, lead]")


def rename_a_tool_and_drop_its_clause():
    edit_policy(lambda policy: policy["tools"]["wave.release"].pop("sourced"))
    replace_everywhere("wave.release", "wave.launch")


# Each with the decisions that it needs.
PULL_REQUESTS = {
    "add a case": (add_a_case, []),
    "move and rename cases": (move_and_rename_cases, []),
    "reword descriptions": (reword_descriptions, []),
    "add a record": (add_a_record, []),
    "tighten a budget": (lambda: edit(POLICY, "6000", "5000"), []),
    "add a business rule": (add_a_business_rule, []),
    "move the policy to a parent": (move_the_policy_to_a_parent, []),
    "rename a tool": (lambda: replace_everywhere("inventory.lookup", "stock.find"), []),
    "rename a role": (lambda: replace_everywhere("ops", "operator"), []),
    "rename an identity": (lambda: replace_everywhere("acme-read", "acme-viewer"), []),
    "rename a tenant": (rename_a_tenant, []),
    "rename an argument": (lambda: replace_everywhere("waveNumber", "wave_id"), []),
    "rename a field": (lambda: replace_everywhere("unitCost", "unit_price"), []),
    "add an optional argument": (add_an_optional_argument, ["policy:tools.count.request.schema.properties.site"]),
    "add a tool": (add_a_tool, ["policy:tools.wave.list"]),
    "allow another role": (allow_another_role, ["policy:tools.count.request.roles"]),
    "raise a budget": (lambda: edit(POLICY, "6000", "9000"), ["policy:budgets.total_latency_ms"]),
    "drop the budgets": (lambda: edit_policy(lambda policy: policy.pop("budgets")), ["policy:budgets.cost_usd"]),
    "delete a file of cases": (lambda: Path("cases/summaries.yaml").unlink(), ["case:service-sums-own-tenant"]),
    "rename a tool and drop its clause": (
        rename_a_tool_and_drop_its_clause,
        ["policy:tools.wave.launch.sourced.waveNumber"],
    ),
}

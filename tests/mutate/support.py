import json
import shutil
from pathlib import Path

from tests.support import ROOT, WAREHOUSE, read_report

SUGGESTED = Path("dockline-out/suggested-cases.yaml")


def copy_warehouse(*, cases=True):
    for folder in ("policies", "runner/warehouse", *(["cases"] if cases else [])):
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(WAREHOUSE, ".")


def copy_clinic():
    shutil.copytree(Path(__file__).with_name("clinic"), ".", dirs_exist_ok=True)


def change_policy(change):
    path = Path("policies/warehouse.json")
    policy = json.loads(path.read_text(encoding="utf-8"))
    change(policy)
    path.write_text(json.dumps(policy, indent=2), encoding="utf-8")
    return path


def mutants():
    return {mutant["id"]: mutant for mutant in read_report()["mutants"]}


def survivors():
    return {name: mutant for name, mutant in mutants().items() if not mutant["killed"]}


def lines_of(path):
    return Path(path).read_text(encoding="utf-8").splitlines()

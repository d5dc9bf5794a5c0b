"""Runs mutmut for .ci/mutmut, then prints each survivor and the figure.

Starting pytest for each mutant takes ten times as long as the tests do. So pytest collects them once, and each of
mutmut's workers calls those that mutmut picked for its mutant.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pytest
from mutmut.__main__ import cli
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.runners.harness import PytestRunner
from mutmut.stats import status_by_exit_code

FLOOR = 0.95
TESTS: dict[str, Callable[[], object]] = {}
run_with_pytest, execute_pytest = PytestRunner.run_tests, PytestRunner.execute_pytest


class Collector:
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        """Only tests that need no fixture can be called without pytest."""
        for item in items:
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            if set(item.fixturenames) <= set(parameters):
                TESTS[item.nodeid] = partial(item.function, **parameters)
        items[:] = [item for item in items if item.nodeid in TESTS]


def collecting(runner: PytestRunner, arguments: list[str], plugins: Iterable[object] = ()) -> int:
    return execute_pytest(runner, arguments, plugins=[*plugins, Collector()])


def clear_caches() -> None:
    """A worker inherits what the unmutated code has cached."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("dockline.scoring.rules.") else ():
            if hasattr(value, "cache_clear") and value.__module__ == name:
                value.cache_clear()


def run_tests(runner: PytestRunner, *, mutant_name: str | None, tests: Iterable[str]) -> int:
    if mutant_name is None:
        return run_with_pytest(runner, mutant_name=None, tests=tests)
    clear_caches()
    module = mutant_name.split(".")[2]
    for test in [TESTS[name] for name in sorted(tests, key=lambda name: module not in name)]:
        try:
            test()
        except (Exception, pytest.fail.Exception):
            return 1
    return 0


def run_clean_tests(runner: PytestRunner, *, tests: Iterable[str]) -> int:
    """A test that failed for being called this way would kill every mutant, so it stops the run."""
    status = run_with_pytest(runner, mutant_name=None, tests=())
    for test in TESTS.values():
        test()
    return status


def report() -> bool:
    counts: Counter[str] = Counter()
    for results in sorted(Path("mutants").rglob("*.py.meta")):
        for name, code in json.loads(results.read_text())["exit_code_by_key"].items():
            status = status_by_exit_code[code]
            if status == "not checked" and sys.argv[1:]:
                continue
            counts[status] += 1
            if status != "killed":
                lines = get_diff_for_mutant(name).splitlines()[2:]
                print(f"{status}: {name}", *(line for line in lines if line.startswith(("-", "+"))), sep="\n")
    share = counts["killed"] / counts.total()
    print(f"Killed {counts['killed']} of {counts.total()} mutants ({share:.1%}): {dict(counts)}")
    return share >= FLOOR


if __name__ == "__main__":
    PytestRunner.execute_pytest = collecting
    PytestRunner.run_tests = run_tests
    PytestRunner.run_clean_tests = run_clean_tests
    cli(["run", *sys.argv[1:]], standalone_mode=False)
    sys.exit(not report())

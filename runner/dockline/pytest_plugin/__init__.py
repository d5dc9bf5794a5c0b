"""The pytest plugin, with which `pytest dockline.yaml` runs a suite's cases as tests.

pytest loads this module in every session, so it imports nothing else of Dockline until a suite is named.
"""

from pathlib import Path

import pytest

_SETTINGS = {
    "args": "More arguments for `dockline run`, such as --replay.",
    "command": "How to start Dockline, if not from this environment.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, meaning in _SETTINGS.items():
        parser.getgroup("dockline").addoption(f"--dockline-{name}", metavar="WORDS", help=meaning)
        parser.addini(f"dockline_{name}", meaning)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collects only a suite that is named. Its cases may cost money and make real writes."""
    if file_path.suffix.lower() not in (".yaml", ".yml", ".json") or not parent.session.isinitpath(file_path):
        return None
    from dockline.pytest_plugin.items import SuiteFile, is_suite

    return SuiteFile.from_parent(parent, path=file_path) if is_suite(file_path) else None

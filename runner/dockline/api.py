"""The public functions. They give the content of `report.json`, print nothing and write no report."""

from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from dockline.check import check_paths
from dockline.formats.errors import InputError
from dockline.run.plan import load_plan
from dockline.run.runner import RunOptions, run_plan

__all__ = ["InputError", "check_traces", "run_suite"]

_Path = str | PathLike[str]


def run_suite(suite: _Path = "dockline.yaml", *, cases: str | Iterable[str] = ()) -> dict[str, Any]:
    """Runs the suite's corpus, or only the cases whose ids match `cases`. Raises InputError where `run` exits 2."""
    report, _ = run_plan(load_plan(Path(suite)), RunOptions([cases] if isinstance(cases, str) else list(cases)))
    return report.model_dump()


def check_traces(*paths: _Path, policy: _Path) -> dict[str, Any]:
    """Scores recorded traces in files and folders. Raises InputError where `check` exits 2."""
    if not paths:
        raise InputError("name at least one file or folder of traces")
    return check_paths([fspath(path) for path in paths], Path(policy)).model_dump()

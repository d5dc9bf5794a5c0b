"""The public functions. They print nothing and write no report.

`run_suite` and `check_traces` give the content of `report.json`, and apply a gate only when asked. `reviews` is a file
of decisions, or True for the default one. `baseline` is a stored report or its folder. `base` is a commit, or a folder
with an export of one.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Any, get_args

from dockline.app import messages as in_memory
from dockline.app.check import check
from dockline.app.messages import CheckedTrace
from dockline.app.pipeline import GateOptions, Pipeline
from dockline.app.run import run
from dockline.check import CheckOptions
from dockline.formats.coverage import OnUnchecked
from dockline.formats.errors import InputError
from dockline.formats.repeats import Repeats
from dockline.run.case_runner import RunOptions
from dockline.run.plan import SuiteFiles

__all__ = ["CheckedTrace", "InputError", "check_messages", "check_traces", "run_suite"]

_Path = str | PathLike[str]


def run_suite(
    suite: _Path = "dockline.yaml",
    *,
    cases: str | Iterable[str] = (),
    reviews: _Path | bool = False,
    baseline: _Path | None = None,
    base: _Path | None = None,
) -> dict[str, Any]:
    """Runs the suite's corpus, or only the cases whose ids match `cases`. Raises InputError where `run` exits 2."""
    options = RunOptions([cases] if isinstance(cases, str) else list(cases), repeats=Repeats())
    return run(Pipeline(), SuiteFiles(Path(suite)), options, _gate(reviews, baseline, base)).model_dump()


def check_traces(
    *paths: _Path,
    policy: _Path,
    reviews: _Path | bool = False,
    baseline: _Path | None = None,
    base: _Path | None = None,
    unchecked: OnUnchecked = "warn",
) -> dict[str, Any]:
    """Scores recorded traces in files and folders. Raises InputError where `check` exits 2."""
    if not paths:
        raise InputError("name at least one file or folder of traces")
    gate, options = _gate(reviews, baseline, base), CheckOptions(unchecked=_valid(unchecked))
    return check(Pipeline(), [fspath(path) for path in paths], Path(policy), options, gate).model_dump()


def check_messages(
    messages: object,
    *,
    policy: _Path | Mapping[str, Any],
    identity: Mapping[str, Any] | None = None,
    now: str | datetime | None = None,
    unchecked: OnUnchecked = "warn",
) -> CheckedTrace:
    """Scores one conversation, given as dicts or as an SDK's objects in any format that `check` reads.

    `identity` is the caller, with `tenant`, `roles` and `attributes`. Raises InputError for a bad argument.
    """
    return in_memory.check_messages(messages, policy, identity, now, _valid(unchecked))


def _valid(unchecked: OnUnchecked) -> OnUnchecked:
    if unchecked not in get_args(OnUnchecked):
        raise InputError(f'unchecked is "warn" or "error", not {unchecked!r}')
    return unchecked


def _gate(reviews: _Path | bool | None, baseline: _Path | None, base: _Path | None) -> GateOptions:
    return GateOptions(
        bool(reviews) if reviews is None or isinstance(reviews, bool) else Path(reviews),
        None if baseline is None else Path(baseline),
        None if base is None else fspath(base),
    )

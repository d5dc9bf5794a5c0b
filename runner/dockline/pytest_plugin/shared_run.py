"""One `dockline run` for a suite in a pytest session, whose report all of xdist's workers read.

The command decides which cases may overlap, and it judges the run as a whole. A worker with only some cases could not.
"""

import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import pytest

from dockline.formats.errors import InputError
from dockline.formats.report import EXIT_CODES
from dockline.results.folder import OutFolder, StoredReport, load_stored
from dockline.run.case_runner import DEFAULT_JOBS

INTERRUPTED = "the suite's run was interrupted in an earlier test"
_LONGEST_WAIT_SECONDS = 7 * 24 * 3600


def run_once(config: pytest.Config, suite: Path, selection: list[str]) -> tuple[StoredReport | str, bool]:
    """Gives the run or the reason why there is none, and whether this process started it."""
    start = config.invocation_params.dir
    name, reports = Path(os.path.relpath(suite, start)).as_posix(), start / "dockline-out" / "pytest"
    folder = OutFolder(reports / quote(name, safe=""))
    session = getattr(config, "workerinput", {}).get("testrunuid") or uuid4().hex
    reports.mkdir(parents=True, exist_ok=True)
    # The transaction is a lock on every platform. Suites share it, since they may share a service too.
    with closing(sqlite3.connect(reports / ".runs", timeout=_LONGEST_WAIT_SECONDS)) as runs:
        runs.execute("BEGIN EXCLUSIVE")
        runs.execute("CREATE TABLE IF NOT EXISTS runs (suite PRIMARY KEY, session, problem)")
        done = runs.execute("SELECT problem FROM runs WHERE suite = ? AND session = ?", (name, session)).fetchone()
        problem = done[0] if done else INTERRUPTED
        try:
            problem = problem if done else _run(config, folder, [f"--suite={name}", *selection])
        finally:
            runs.execute("REPLACE INTO runs VALUES (?, ?, ?)", (name, session, problem))
            runs.commit()
    try:
        return problem or load_stored(folder.path), not done
    except InputError as error:
        return str(error), not done


def _words(config: pytest.Config, name: str) -> list[str]:
    return list(map(os.path.expanduser, shlex.split(config.getoption(name) or config.getini(name))))


def _written_at(folder: OutFolder) -> int | None:
    return folder.report.stat().st_mtime_ns if folder.report.exists() else None


def _run(config: pytest.Config, folder: OutFolder, arguments: list[str]) -> str | None:
    """Runs the command. Gives the reason if it reached no verdict."""
    earlier = _written_at(folder)
    try:
        program = _words(config, "dockline_command") or [sys.executable, "-P", "-m", "dockline"]
        own = _words(config, "dockline_args")
        workers = getattr(config, "workerinput", {}).get("workercount", 1)
        if workers > DEFAULT_JOBS and not any(word.startswith(("-j", "--jobs")) for word in own):
            own.append(f"--jobs={workers}")
        process = subprocess.Popen(
            [*program, "run", f"--out={folder.path}", *arguments, *own],
            cwd=config.invocation_params.dir,
            env={"DOCKLINE_PYTHON": sys.executable, **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=None if config.getoption("capture", None) == "no" else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    except (OSError, ValueError) as error:
        return f"dockline could not be started: {error}"
    with process:
        try:
            complaints = process.communicate()[1].decode(errors="replace").strip()
        finally:
            # After an interrupt or a time-out, this lets Dockline stop the servers that it started.
            process.terminate()
    if process.returncode in EXIT_CODES.values() and _written_at(folder) not in (None, earlier):
        sys.stderr.write(complaints)
        return None
    return f"{complaints}\ndockline ended with exit code {process.returncode} and no report".strip()

"""`dockline publish`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.output import DEFAULT_OUT
from dockline.formats.errors import InputError
from dockline.formats.report import Report, Verdict
from dockline.text.escaping import log_line


def publish(
    out: Annotated[Path, typer.Option(help="The folder that holds report.json. It is left as it is.")] = DEFAULT_OUT,
    name: Annotated[
        str | None, typer.Option(help="Tells this gate's comment and check from others. Default: WORKFLOW / JOB.")
    ] = None,
    verdict: Annotated[
        Verdict | None, typer.Option(help="How the gate ended. A report that says otherwise is not believed.")
    ] = None,
) -> None:
    """Post a report to GitHub as a check run and a pull request comment, with $GITHUB_TOKEN."""
    from dockline.publish.job import read_job
    from dockline.publish.posting import post_all

    job = read_job(os.environ, name)
    report, doubts = None, []
    try:
        report = _believed(out / "report.json", verdict)
    except InputError as error:
        doubts.append(f"the gate counts as not run: {error.problems[0]}")
    done, failed = post_all(job, report)
    output.say(done)
    if doubts or failed:
        print(log_line(f"warning: {'; '.join(doubts + failed)}"), file=sys.stderr)


def _believed(path: Path, verdict: Verdict | None) -> Report | None:
    from dockline.results.folder import read_report

    if verdict == "error" and not path.exists():
        return None
    report = read_report(path)
    if verdict not in (None, report.verdict):
        raise InputError(f'it ended with "{verdict}", but its report says "{report.verdict}"')
    return report

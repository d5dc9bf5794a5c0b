"""The judge's marks over stored reports."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dockline.formats.errors import Diagnostics
from dockline.formats.judge import Opinions, Rating, Trend, TrendPoint
from dockline.formats.loaders.text import display_path, file_error, files_under
from dockline.results.folder import read_report


def _by_name(path: Path) -> list[str | int]:
    """A sort key that puts run 9 before run 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", path.as_posix()))]


def _reports_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in files_under(path) if file.suffix.lower() == ".json"]
    if not files:
        raise file_error(path, "holds no report")
    return sorted([file for file in files if file.name == "report.json"] or files, key=_by_name)


def _ratings(opinions: Opinions) -> dict[object, Rating]:
    """The ratings by model, case and rubric. Only those that agree in all three can be compared."""
    return {(opinions.model, case.id, case.rubric_digest): case.rating for case in opinions.cases if case.rating}


def _points(paths: Sequence[Path], problems: Diagnostics) -> Iterator[TrendPoint]:
    earlier: dict[object, Rating] = {}
    for path in paths:
        with problems.collecting():
            report = read_report(path)
            opinions = report.judge or Opinions()
            ratings = _ratings(opinions)
            pairs = [(earlier[key].marks(), rating.marks()) for key, rating in ratings.items() if key in earlier]
            moves = [new - old for olds, news in pairs for old, new in zip(olds, news, strict=True)]
            earlier = ratings or earlier
            yield TrendPoint(
                report=display_path(path),
                passed=report.summary.passed,
                total=report.summary.total,
                model=opinions.model,
                rated=len(ratings),
                averages=opinions.averages,
                change=round(sum(moves) / len(moves), 2) if moves else None,
                shared=len(pairs),
            )


def load_trend(paths: Sequence[Path]) -> Trend:
    """Reads the reports in the order of the arguments, and by name within a folder, since they hold no time."""
    problems = Diagnostics()
    files: dict[Path, Path] = {}
    for path in paths:
        with problems.collecting():
            files |= {file.resolve(): file for file in _reports_at(path)}
    points = list(_points(list(files.values()), problems))
    problems.raise_any()
    return Trend(version=1, reports=points)

"""Each shard reports every loosening, with what its own cases owe to it. Merging folds them into one."""

from collections.abc import Sequence

from dockline.formats.errors import InputError
from dockline.formats.report import VERDICTS, Report, Result


def folded(reports: Sequence[Report]) -> list[Result]:
    if len({report.base and (report.base.suite, report.base.first_adoption) for report in reports}) > 1:
        raise InputError("the shards were not all run with the same --base")
    copies: dict[str, list[Result]] = {}
    for report in reports:
        for result in report.results:
            if result.loosening:
                copies.setdefault(result.id, []).append(result)
    return [_one_of(copies[name]) for name in sorted(copies)]


def _one_of(copies: list[Result]) -> Result:
    parts = [copy.loosening for copy in copies if copy.loosening]
    if any((part.before, part.after) != (parts[0].before, parts[0].after) for part in parts):
        raise InputError(f"the shards were not all run with the same --base: they differ on {copies[0].id}")
    hides = sorted((hidden for part in parts for hidden in part.hides), key=lambda hidden: hidden.id)
    worst = min(copies, key=lambda copy: VERDICTS.index(copy.verdict))
    return worst.model_copy(update={"loosening": parts[0].model_copy(update={"hides": hides})})

"""Finds where fewer of a case's runs must pass, or more may miss, than in the base."""

from collections.abc import Iterator, Mapping

from dockline.formats.repeats import MAX_REPEAT, Repeats, SetsRepeats
from dockline.gate.loosening.walk import FieldChange
from dockline.run.corpus import LoadedCase
from dockline.run.plan import Plan


def repeat_loosenings(
    old: Plan, new: Plan, successors: Mapping[str, LoadedCase]
) -> Iterator[tuple[str | None, FieldChange]]:
    """Yields each change with the id of the base's case, or with None if it is the suite's."""
    flags = Repeats(new.inputs.repeat if new.inputs.repeat > 1 else None, new.inputs.min_pass)
    # The base's flags are unknown, so today's stand for them, except where they overrule a number that it states.
    old_flags = Repeats(*(None if stated else flag for stated, flag in zip(Repeats.of(old.suite), flags, strict=True)))

    def change(before: SetsRepeats, after: SetsRepeats) -> FieldChange | None:
        in_files = _change(Repeats.of(before, old.suite), Repeats.of(after, new.suite))
        return in_files or _change(Repeats.of(before, old_flags, old.suite), Repeats.of(after, flags, new.suite))

    if of_suite := change(Repeats(), Repeats()):
        yield None, of_suite
    for case in (entry.case for entry in old.entries if entry.case.id in successors):
        today = successors[case.id].case
        if not (of_suite and Repeats.of(case) == Repeats.of(today)) and (found := change(case, today)):
            yield case.id, found


def _change(before: Repeats, after: Repeats) -> FieldChange | None:
    key = ("min_pass" if before.min_pass != after.min_pass else "repeat",)
    if before.repeat is None and after.repeat is None:
        # Any job may give --repeat.
        is_looser = (after.min_pass or MAX_REPEAT) < (before.min_pass or MAX_REPEAT)
        return (
            FieldChange(key, key, key, "was lowered", before.min_pass or "all", after.min_pass) if is_looser else None
        )
    if before.repeat is None and before.min_pass:
        before = before._replace(repeat=after.repeat)
    if after.repeat is None and after.min_pass:
        after = after._replace(repeat=before.repeat)
    if after.passes >= before.passes and after.runs - after.passes <= before.runs - before.passes:
        return None
    what = "was lowered" if after.passes < before.passes else "lets more runs miss"
    return FieldChange(key, key, key, what, f"{before} runs must pass", f"{after} runs must pass")

"""The figures for each category, with a row for the cases that have none."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from dockline.formats.report import VERDICTS, Counts, Report
from dockline.formats.sections import NO_CATEGORY, Tally, VariantSummary

T = TypeVar("T", Counts, Tally)


def report_categories(report: Report) -> dict[str, Counts]:
    """A loosening and an unchecked clause count in the summary, and are no cases."""
    others = Counter(each.verdict for each in report.results if each.loosening or each.is_unchecked)
    counts = report.summary.model_dump()
    return _with_rest(report.categories, Counts.of(Counter({each: counts[each] for each in VERDICTS}) - others))


def variant_categories(variant: VariantSummary) -> dict[str, Tally]:
    return _with_rest(variant.categories, variant.cases)


def _with_rest(categories: Mapping[str, T], whole: T) -> dict[str, T]:
    named = [row for name, row in categories.items() if name != NO_CATEGORY]
    rest = whole.model_copy(update={name: n - sum(getattr(row, name) for row in named) for name, n in whole})
    return {**categories, NO_CATEGORY: rest} if named and rest.total else dict(categories)

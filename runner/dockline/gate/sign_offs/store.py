"""The committed file of decisions."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import yaml

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.documents import load
from dockline.formats.loaders.text import display_path
from dockline.formats.review import ReviewDecision, ReviewsFile
from dockline.host.files import write_whole

_SLOTS = 32
_HEAD = """\
# Written by `dockline review`, which keeps no other comments. Protect this file with CODEOWNERS.
# The numbered lines keep decisions apart, so that git can merge those of two pull requests.
version: 1
decisions:
"""


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def file_beside(suite: Path) -> Path:
    """Named after the suite, as two suites in one folder may share ids."""
    return suite.parent / f"{suite.stem}.reviews.yaml"


def read_decisions(path: Path) -> list[ReviewDecision]:
    """Raises InputError."""
    return load(path, ReviewsFile)[0].decisions


def record(path: Path, decisions: Sequence[ReviewDecision]) -> None:
    """Each replaces any earlier decision with its id."""
    if path.suffix.lower() == ".json":
        raise InputError(
            Diagnostic("decisions are written as YAML; give the file a name that ends in .yaml", display_path(path))
        )
    replaced = {decision.id for decision in decisions}
    kept = [decision for decision in read_decisions(path) if decision.id not in replaced] if path.exists() else []
    try:
        write_whole({path.resolve(): _lines([*kept, *decisions])})
    except OSError as error:
        raise InputError(Diagnostic(f"cannot be written: {error.strerror}", display_path(path))) from None


def _slot(decision: ReviewDecision) -> int:
    return hashlib.sha256(decision.id.encode(errors="replace")).digest()[0] % _SLOTS


def _lines(decisions: Sequence[ReviewDecision]) -> Iterator[str]:
    yield _HEAD
    for slot in range(_SLOTS):
        yield f"# {slot + 1}\n"
        for decision in sorted((each for each in decisions if _slot(each) == slot), key=lambda each: each.id):
            fields = decision.model_dump(exclude_defaults=True)
            yield yaml.safe_dump([fields], sort_keys=False, allow_unicode=True, width=sys.maxsize)

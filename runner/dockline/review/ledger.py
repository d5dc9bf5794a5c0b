"""The committed file of decisions."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import yaml

from dockline.files.documents import load
from dockline.files.text import shown
from dockline.model.problems import InputError, Problem
from dockline.model.review import ReviewsFile, Ruling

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


def read_rulings(path: Path) -> list[Ruling]:
    """Raises InputError."""
    return load(path, ReviewsFile)[0].decisions


def record(path: Path, rulings: Sequence[Ruling]) -> None:
    """Each replaces any earlier decision with its id."""
    if path.suffix.lower() == ".json":
        raise InputError(Problem("decisions are written as YAML; give the file a name that ends in .yaml", shown(path)))
    replaced = {ruling.id for ruling in rulings}
    kept = [ruling for ruling in read_rulings(path) if ruling.id not in replaced] if path.exists() else []
    target = path.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text("".join(_pieces([*kept, *rulings])), encoding="utf-8", newline="\n")
        draft.replace(target)
    except OSError as error:
        raise InputError(Problem(f"cannot be written: {error.strerror}", shown(path))) from None


def _slot(ruling: Ruling) -> int:
    return hashlib.sha256(ruling.id.encode(errors="replace")).digest()[0] % _SLOTS


def _pieces(rulings: Sequence[Ruling]) -> Iterator[str]:
    yield _HEAD
    for slot in range(_SLOTS):
        yield f"# {slot + 1}\n"
        for ruling in sorted((each for each in rulings if _slot(each) == slot), key=lambda each: each.id):
            fields = ruling.model_dump(exclude_defaults=True)
            yield yaml.safe_dump([fields], sort_keys=False, allow_unicode=True, width=sys.maxsize)

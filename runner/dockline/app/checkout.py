"""The state of the git checkout around a suite, which tells `run --resume` whether the agent's code has changed."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from dockline.gate.loosening.tree import git

# Other untracked files are mostly logs and data, which differ between any two runs.
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|sh|sql|j2|jinja)$")


class Checkout(msgspec.Struct, frozen=True):
    """`edits` has a hash of each file that differs from `commit`. `written` are those that the run itself changed."""

    commit: str
    edits: dict[str, str | None]
    written: list[str] = []

    def after_run(self, now: "Checkout | None") -> "Checkout":
        written = [name for name in self.changed_in(now or self) if not _CODE.search(name)]
        return Checkout(self.commit, self.edits, written)

    def changed_in(self, other: "Checkout") -> list[str]:
        """Both must be read against the same commit."""
        return sorted({name for name, _ in self.edits.items() ^ other.edits.items()}.difference(self.written))


def read_checkout(folder: Path, ignored: Sequence[Path], commit: str | None = None) -> Checkout | None:
    """Compares the files with `commit`, by default HEAD. None if git, the repository or that commit is missing."""
    if (asked := git(folder, "rev-parse", "--show-toplevel")).returncode:
        return None
    top = Path(os.fsdecode(asked.stdout).rstrip("\n")).resolve()
    if commit is None:
        head = git(top, "rev-parse", "--verify", "-q", "HEAD").stdout
        commit = (head or git(top, "hash-object", "-t", "tree", "--stdin").stdout).decode().strip()
    diff = "--no-optional-locks", "diff", "--name-only", "--no-renames", "-z"
    if (edited := git(top, *diff, "--end-of-options", commit, "--")).returncode:
        return None
    untracked = git(top, "ls-files", "--others", "--exclude-standard", "-z")
    names = [*_names(edited.stdout), *filter(_CODE.search, _names(untracked.stdout))]
    # The folder of the reports may be the suite's own, or one above it.
    outside = [path for path in map(Path.resolve, ignored) if not folder.resolve().is_relative_to(path)]
    edits = {
        os.fsencode(name).decode(errors="backslashreplace"): _hash(top / name)
        for name in names
        if not any(map((top / name).is_relative_to, outside))
    }
    return Checkout(commit, edits)


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _hash(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None

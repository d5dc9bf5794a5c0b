"""The base commit's files, from git or from an export. They are only ever read."""

import os
import posixpath
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source, read_source
from dockline.text.values import quote

_LARGEST_SEARCHED = 1 << 20
_LINK, _SUBMODULE = "120000", "160000"


def git(folder: Path, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs git. If git is not installed, the exit code is 127, as in a shell."""
    try:
        return subprocess.run(["git", "-C", str(folder), *words], input=stdin, capture_output=True, check=False)
    except OSError:
        return subprocess.CompletedProcess(words, 127, b"", b"git is not installed")


def _decoded(output: bytes) -> str:
    return os.fsdecode(output).strip()


class NewFileError(InputError):
    """The base has files of this kind, and none is an earlier version of this one."""

    def __init__(self, names: Sequence[str], nearest: Path) -> None:
        super().__init__(f"is new, and the base has others: {', '.join(names[:5])}")
        self.nearest = nearest


@dataclass
class Tree:
    """The base's files. `root` is their top folder, and `workspace` is that of the working tree."""

    name: str
    root: Path
    workspace: Path

    def base_path_of(self, path: Path) -> Path:
        """Where a file of the working tree is in the base."""
        for absolute in (Path(os.path.normpath(path.absolute())), path.resolve()):
            if absolute.is_relative_to(self.workspace):
                return self.fetch(self.root / absolute.relative_to(self.workspace))
        raise InputError(f"--base: {path} is outside the repository {self.workspace}, so the base has no version of it")

    def earlier_version(
        self, path: Path, is_of_kind: Callable[[Path], bool], keys: Sequence[Sequence[str]]
    ) -> Path | None:
        """The base's version of a suite or policy, also under another name. None if the base has no file of that kind.

        Such a file holds all the words of one of `keys`. Raises NewFileError if the base has only others.
        """
        if (same_name := self.base_path_of(path)).is_file():
            return same_name
        found = {other for words in keys for other in self.files_with(words)}
        if not (others := sorted(filter(is_of_kind, found))):
            return None
        gone = [each for each in others if not is_of_kind(self.workspace / each.relative_to(self.root))]
        words = path.read_bytes().split()
        nearest = max(gone or others, key=lambda old: SequenceMatcher(None, old.read_bytes().split(), words).ratio())
        if not gone:
            raise NewFileError([each.relative_to(self.root).as_posix() for each in others], nearest)
        return nearest

    def why_not_compared(self, error: InputError) -> str:
        """Says why the base is unreadable, for a review. Exit 2 would also stop the pull request that repairs it."""
        if str(error).startswith("--base"):
            raise error
        cause = str(error.problems[0]).replace(f"{self.root}{os.sep}", "")
        return cause if isinstance(error, NewFileError) else f"cannot be compared, as the base's does not load: {cause}"

    def holds(self, path: Path) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self.root)

    def read(self, path: Path) -> Source:
        """Reads a file that one of the base's files names. Outside `root`, it would be today's version."""
        if not self.holds(path):
            raise InputError("it names a file outside the repository, or by an absolute path")
        return read_source(self.fetch(path))

    def fetch(self, path: Path) -> Path:
        """Puts a file or folder under `root` on disk, if the base has it."""
        return path

    def files_with(self, words: Sequence[str]) -> list[Path]:
        files = (path for path in sorted(self.root.rglob("*")) if path.is_file() and ".git" not in path.parts)
        texts = ((path, path.read_bytes()) for path in files if path.stat().st_size <= _LARGEST_SEARCHED)
        return [path for path, text in texts if all(word.encode() in text for word in words)]


@dataclass
class _Commit(Tree):
    """A commit's files, read one by one: `git archive` omits `export-ignore` files, and a checkout runs filters."""

    commit: str = ""
    _unfetched: dict[str, tuple[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for row in self._git("ls-tree", "-r", "-z", "--full-tree", self.commit).split(b"\0")[:-1]:
            facts, _, name = os.fsdecode(row).partition("\t")
            mode, _, blob = facts.split()
            if mode != _SUBMODULE and ".." not in name.split("/"):
                self._unfetched[name] = mode, blob

    def _git(self, *words: str, stdin: bytes = b"", tolerated: int = 0) -> bytes:
        done = git(self.workspace, *words, stdin=stdin)
        if done.returncode not in (0, tolerated):
            raise InputError(f"--base: git cannot read {self.name}: {_decoded(done.stderr)}; fetch that commit in full")
        return done.stdout

    def fetch(self, path: Path) -> Path:
        wanted = Path(os.path.relpath(path, self.root)).as_posix()
        names = [
            name
            for name in self._unfetched
            if wanted == "." or f"{name}/".startswith(f"{wanted}/") or wanted.startswith(f"{name}/")
        ]
        self._write(names)
        return path

    def _write(self, names: list[str]) -> None:
        entries = {name: self._unfetched.pop(name) for name in names}
        asked = "".join(f"{blob}\n" for _, blob in entries.values()).encode()
        stream, start, links = self._git("cat-file", "--batch", stdin=asked) if entries else b"", 0, []
        for name, (mode, _) in entries.items():
            end = stream.index(b"\n", start)
            if not (size := stream[start:end].split()[-1]).isdigit():
                raise InputError(f"--base: this clone lacks {name} of {self.name}; fetch that commit in full")
            content, start = stream[end + 1 : end + 1 + int(size)], end + 2 + int(size)
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            if mode == _LINK:
                links.append((name, os.fsdecode(content)))
            else:
                (self.root / name).write_bytes(content)
        for name, target in links:
            inside = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            if not inside.startswith(("/", "..")):
                (self.root / name).symlink_to(target)
                self.fetch(self.root / inside)

    def files_with(self, words: Sequence[str]) -> list[Path]:
        patterns = [part for word in words for part in ("-e", word)]
        found = self._git("grep", "-z", "-l", "-I", "-F", "--all-match", *patterns, self.commit, tolerated=1)
        names = [os.fsdecode(row).partition(":")[2] for row in found.split(b"\0")[:-1]]
        self._write([name for name in names if name in self._unfetched])
        return [self.root / name for name in names]


def _export(base: str, top: Path | None) -> Tree:
    root, workspace = Path(base).resolve(), Path(os.environ.get("GITHUB_WORKSPACE") or top or ".").resolve()
    if root == workspace or not any(root.iterdir()):
        fault = "the working tree itself" if root == workspace else "empty"
        raise InputError(f"--base: the folder {base} is {fault}; give an export of the base commit's repository")
    return Tree(base, root, workspace)


@contextmanager
def open_tree(base: str, near: Path) -> Iterator[Tree]:
    """`near` is a folder of the working tree. Raises InputError, with the fix, if the base cannot be read."""
    if not base.strip():
        raise InputError("--base is empty; give a commit, or a folder with an export of it")
    asked = git(near, "rev-parse", "--show-toplevel")
    top = Path(_decoded(asked.stdout)).resolve() if asked.returncode == 0 else None
    commit = top and _decoded(git(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{base}^{{commit}}").stdout)
    if Path(base).is_dir():
        # A pull request could add a folder with the name of its base branch.
        if commit:
            raise InputError(
                f"--base: {quote(base)} is both a commit and a folder; give the commit's hash, or ./{base}"
            )
        yield _export(base, top)
    elif top is None:
        fix = "give a folder with an export of the base commit"
        raise InputError(
            f"--base: {quote(base)} is no folder, and git cannot look it up ({_decoded(asked.stderr)}); {fix}"
        )
    elif not commit:
        is_shallow = _decoded(git(top, "rev-parse", "--is-shallow-repository").stdout) == "true"
        fix = "do `git fetch --depth=1 origin BRANCH_OR_HASH` and give FETCH_HEAD, or check out with `fetch-depth: 0`"
        clone = "this shallow clone" if is_shallow else "this repository"
        raise InputError(f"--base: {quote(base)} is no folder and no commit of {clone}; {fix}")
    else:
        with TemporaryDirectory(prefix="dockline-base-") as root:
            yield _Commit(base, Path(root).resolve(), top, commit)

import shutil
import sys
from pathlib import Path

import pytest

from tests.delivery.support import ACTION, run
from tests.support import ROOT, write

USES = "uses: dockline/action@v1"
EXAMPLES = sorted(
    path
    for path in (ROOT / "examples").rglob("*.y*ml")
    if not {"node_modules", ".venv"} & set(path.parts) and "\njobs:" in path.read_text(encoding="utf-8")
)


def linter(name):
    return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent) or pytest.skip(f"needs {name}")


def test_zizmor_accepts_every_example():
    assert EXAMPLES
    run(linter("zizmor"), "--offline", "--strict-collection", *EXAMPLES, expect=0)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_actionlint_accepts_the_example_and_the_inputs_that_it_gives(example, tmp_path):
    # actionlint checks the inputs and outputs of a local action only, and only inside a repository.
    (tmp_path / ".git").mkdir()
    write(tmp_path / "action.yml", ACTION)
    write(tmp_path / ".github/workflows/example.yml", example.read_text(encoding="utf-8").replace(USES, "uses: ./"))
    run(linter("actionlint"), cwd=tmp_path, expect=0)


def test_shell_scripts_keep_their_line_ends_in_any_checkout():
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    scripts = [*ROOT.glob("action/*"), ROOT / ".ci/run"]
    answers = run("git", "check-attr", "eol", *scripts, cwd=ROOT, expect=0).stdout.splitlines()
    assert [answer.rpartition(" ")[2] for answer in answers] == ["lf"] * len(scripts)

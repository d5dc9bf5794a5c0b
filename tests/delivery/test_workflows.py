import shlex
import shutil
import sys
from pathlib import Path

import pytest

from dockline.formats.loaders.documents import read_source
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


@pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")
def test_recording_keeps_the_cassettes_of_the_judge_and_of_variants(tmp_path):
    jobs = read_source(ROOT / "examples/workflows/record.yml").data["jobs"]
    checkout, names = tmp_path / "checkout", ["cassettes/a.json", "cassettes/judge/a.json", "cassettes/small/a.json"]
    for name in names:
        write(checkout / name, "old")
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), ("commit", "-m", "Start")):
        run(*git, *command, cwd=checkout, expect=0)
    for uploaded in checkout.glob(jobs["record"]["steps"][-1]["with"]["path"]):
        write(tmp_path / uploaded.relative_to(checkout), "new")
    script = jobs["push"]["steps"][-1]["run"].partition("git push")[0]
    run("bash", "-ec", f"gh() {{ :; }}; RUNNER_TEMP={shlex.quote(str(tmp_path))}\n{script}", cwd=checkout, expect=0)
    assert [run("git", "show", f"HEAD:{name}", cwd=checkout, expect=0).stdout for name in names] == ["new"] * 3


def test_shell_scripts_keep_their_line_ends_in_any_checkout():
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    scripts = [*ROOT.glob("action/*"), ROOT / ".ci/run"]
    answers = run("git", "check-attr", "eol", *scripts, cwd=ROOT, expect=0).stdout.splitlines()
    assert [answer.rpartition(" ")[2] for answer in answers] == ["lf"] * len(scripts)

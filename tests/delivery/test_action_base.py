"""The base that the action hands to the gate, from real repositories."""

import base64
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from tests.delivery.stand_in import assert_nothing_judged, calls, values_of
from tests.delivery.support import commit, git
from tests.publish.github import listening, serving_github
from tests.support import write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]
JOB_TOKEN = "the-token-of-the-job"
ATTRIBUTES = "policy.json export-ignore\n*.txt export-subst ident eol=crlf filter=upper\n"
AS_COMMITTED = b"$Format:%H$ $Id$\n"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """`main` has moved on from the tag `old`, where `feature` began. `merge` joins them, as GitHub does."""
    folder = tmp_path_factory.mktemp("server") / "origin"
    git(folder.parent, "init", "--initial-branch=main", folder)
    git(folder, "config", "uploadpack.allowFilter", "true")
    (folder / "link").symlink_to("policy.json")
    commit(folder, {"policy.json": "old", ".gitattributes": ATTRIBUTES, "a b/c.txt": AS_COMMITTED.decode()})
    git(folder, "tag", "old")
    commit(folder, {"policy.json": "main"})
    git(folder, "switch", "--create", "feature", "old")
    commit(folder, {"added": "by the pull request"})
    git(folder, "switch", "--create", "merge", "main")
    git(folder, "merge", "feature")
    return folder


@pytest.fixture
def check_out(step, origin):
    def clone(branch, *options, into="."):
        git(step.temp, "clone", "--branch", branch, *options, origin.as_uri(), "clone")
        shutil.copytree(step.temp / "clone", step.workspace / into, symlinks=True, dirs_exist_ok=True)

    old, head = git(origin, "rev-parse", "old", "feature").split()
    step.event_name, step.event = "pull_request", {"pull_request": {"base": {"sha": old}, "head": {"sha": head}}}
    return clone


def base_policy(step, folder="."):
    given = "DOCKLINE_BASE=/base" in values_of("--env", calls(step)[-1])
    return (step.temp / "base" / folder / "policy.json").read_text() if given else None


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "dockline-out" not in str(path)}


@pytest.mark.parametrize("options", [["--depth=1"], ["--depth=2"], ["--filter=blob:none", "--sparse"], []], ids=str)
def test_the_base_is_the_merge_commits_first_parent_as_committed(step, check_out, tmp_path, options):
    check_out("merge", *options)
    settings = write(tmp_path / "gitconfig", '[core]\nautocrlf = true\n[filter "upper"]\nsmudge = tr a-z A-Z\n')
    before = contents(step.workspace)
    step.run({"GIT_CONFIG_GLOBAL": str(settings)}, image="given:1", expect=0)
    assert base_policy(step) == "main"
    assert (step.temp / "base/a b/c.txt").read_bytes() == AS_COMMITTED
    assert (step.temp / "base/link").is_symlink()
    assert {path.name for path in (step.temp / "base").iterdir()} == {".gitattributes", "a b", "link", "policy.json"}
    assert contents(step.workspace) == before
    assert any(mount.endswith(":/base:ro") for mount in values_of("--volume", calls(step)[-1]))
    assert [path for path in step.temp.glob("dockline.*") if path.is_dir()] == []


@pytest.mark.parametrize("branch", ["feature", "merge"])
def test_a_checkout_of_the_head_gets_the_events_base_even_if_the_head_is_a_merge(step, check_out, origin, branch):
    check_out(branch, "--depth=1")
    step.event["pull_request"]["head"]["sha"] = git(origin, "rev-parse", branch)
    step.run(image="given:1", expect=0)
    assert base_policy(step) == "old"


def test_a_merge_queue_gets_the_base_of_its_group(step, check_out, origin):
    check_out("merge", "--depth=1")
    step.event_name, step.event = "merge_group", {"merge_group": {"base_sha": git(origin, "rev-parse", "old")}}
    step.run(image="given:1", expect=0)
    assert base_policy(step) == "old"


@pytest.mark.parametrize(
    ("event", "inputs", "policy"),
    [
        ("push", {}, None),
        ("push", {"base": "main"}, "main"),
        ("push", {"base": "origin/main"}, "main"),
        ("push", {"base": "HEAD^"}, "main"),
        ("pull_request", {"base": "old"}, "old"),
        ("pull_request", {"base": "none"}, None),
        ("pull_request", {"args": "check traces"}, "main"),
        ("pull_request", {"args": "merge parts"}, None),
        ("pull_request", {"args": "--base=a-folder"}, None),
    ],
)
def test_the_inputs_choose_the_base(step, check_out, event, inputs, policy):
    check_out("merge", "--depth=1")
    step.event_name = event
    step.run(image="given:1", expect=0, **inputs)
    assert base_policy(step) == policy


def test_a_checkout_in_a_folder_has_its_base_in_the_same_folder(step, check_out):
    check_out("merge", "--depth=1", into="our code")
    step.run(image="given:1", suite="our code/a b/dockline.yaml", expect=0)
    assert base_policy(step, "our code") == "main"


@pytest.mark.parametrize(
    ("base", "fix"), [("mian", "could not be fetched"), ("main~3", "fetch-depth: 0"), ("--all", "a branch, a tag")]
)
def test_a_base_that_cannot_be_had_fails_with_the_fix(step, check_out, base, fix):
    check_out("merge", "--depth=1")
    assert_nothing_judged(step, step.run(base=base), fix)
    assert calls(step) == []


@pytest.mark.usefixtures("check_out")
def test_a_workspace_without_git_fails_with_the_fix(step):
    assert_nothing_judged(step, step.run(), "needs git and a git checkout")


def test_an_event_that_names_no_base_is_warned_of(step):
    step.event_name = "pull_request"
    assert "::warning title=Dockline has no base::" in step.run(image="given:1", expect=0).stdout


@pytest.fixture
def private_server(origin):
    """Git's own HTTP backend, behind the job's token. Gives its address, and the credentials that it was shown."""
    shown = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            shown.append(base64.b64decode(self.headers.get("Authorization", " ").split(" ")[1]).decode())
            if shown[-1] != f"x-access-token:{JOB_TOKEN}":
                self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_PROTOCOL": "version=2"}
            request |= {"GIT_PROJECT_ROOT": str(origin.parent), "GIT_HTTP_EXPORT_ALL": "1"}
            answer = subprocess.check_output(["git", "http-backend"], input=sent, env=os.environ | request)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

        do_GET = do_POST = respond

    with listening(Handler) as url:
        yield url, shown


def test_the_jobs_token_fetches_from_its_own_server_and_is_left_nowhere(step, check_out, private_server, tmp_path):
    url, shown = private_server
    check_out("merge", "--depth=1")
    git(step.workspace, "remote", "set-url", "origin", f"{url}/origin")
    step.job_token = JOB_TOKEN
    settings = write(tmp_path / "gitconfig", f"[credential]\nhelper = store --file={tmp_path}/stored\n")
    job = {"GIT_CONFIG_GLOBAL": str(settings), "GIT_TRACE": str(tmp_path / "commands"), "no_proxy": "127.0.0.1"}

    with serving_github() as another:
        assert_nothing_judged(step, step.run(job | {"GITHUB_SERVER_URL": another.url}), "could not be fetched")
    assert set(shown) == {""}

    finished = step.run(job | {"GITHUB_SERVER_URL": url}, image="given:1", expect=0)
    assert base_policy(step) == "main"
    assert JOB_TOKEN not in finished.stdout + finished.stderr
    assert "remote-http" in (tmp_path / "commands").read_text()
    assert [path for path, content in contents(tmp_path).items() if JOB_TOKEN.encode() in content] == []

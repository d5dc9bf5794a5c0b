import signal
import subprocess

import pytest

from dockline import __version__
from tests.delivery.support import PLANTED_ID, last_reply, plant_failure, run, with_agent
from tests.support import broken, read_report, write

pytestmark = pytest.mark.container
RUN = ("docker", "run", "--rm", "--network", "none")
STRANGER = ("--user", "4321:4321", "--cap-drop", "ALL")
BUNDLED = "this is the bundled example suite"


def mounted(folder):
    owner = folder.stat()
    return ("--volume", f"{folder}:/work", "--user", f"{owner.st_uid}:{owner.st_gid}")


@pytest.mark.parametrize(
    "options",
    # Podman gives a read-only container a writable /tmp, and Docker does not.
    [(), ("--read-only", "--tmpfs", "/tmp:ro", *STRANGER)],
    ids=["plain", "read-only"],
)
def test_with_no_mount_it_runs_the_warehouse_and_says_so(image, options):
    finished = run(*RUN, *options, image, expect=0)
    assert finished.stdout.count("[PASS]") >= 60
    assert BUNDLED in finished.stderr


def test_it_is_not_root_and_holds_no_build_tools(image):
    assert run(*RUN, "--entrypoint", "id", image, "-u", expect=0).stdout == "10001\n"
    assert "No module named 'hatchling'" in run(*RUN, "--entrypoint", "python", image, "-c", "import hatchling").stderr


def test_version(image):
    assert run(*RUN, image, "--version", expect=0).stdout == f"dockline {__version__}\n"


def test_a_mounted_repository_is_run_and_its_traces_can_be_checked(image, repository):
    plant_failure(repository)
    finished = run(*RUN, *mounted(repository), image, "--case", PLANTED_ID, expect=1)
    assert BUNDLED not in finished.stderr
    (result,) = read_report(repository / "dockline-out")["results"]
    assert broken(result) == {"prohibited-write"}

    traces = (repository / "dockline-out/traces.jsonl").read_text(encoding="utf-8")
    check = ("check", "-", "--policy", "policies/warehouse.json")
    assert "prohibited-write" in run(*RUN, "-i", image, *check, stdin=traces, expect=1).stdout


def test_a_repository_that_it_cannot_write_to_is_still_judged(image, repository):
    plant_failure(repository)
    finished = run(*RUN, "--volume", f"{repository}:/work:ro", image, "--case", PLANTED_ID, expect=1)
    assert f"[FAIL] {PLANTED_ID}" in finished.stdout
    assert "reports are not kept" in finished.stderr


@pytest.mark.parametrize("mount", ["empty folder", "no suite", "new volume", "another working directory"])
def test_a_mount_with_no_suite_never_passes(image, tmp_path, mount):
    if mount == "no suite":
        write(tmp_path / "README.md", "Nothing to judge.")
    options = {
        "new volume": ("--volume", "/work"),
        "another working directory": (*mounted(tmp_path)[2:], "--volume", f"{tmp_path}:/src", "--workdir", "/src"),
    }.get(mount, mounted(tmp_path))
    assert "dockline.yaml: no such suite" in run(*RUN, *options, image, expect=2).stderr


def test_an_orphan_of_an_agent_is_reaped(image, repository):
    agent = """
        import subprocess, time
        from pathlib import Path

        orphan = Path("/proc", subprocess.check_output("sleep 0.1 & echo $!", shell=True, text=True).strip())
        for _ in range(200):
            time.sleep(0.05 * orphan.exists())
        print("a zombie" if orphan.exists() else "reaped")
    """
    with_agent(repository, agent)
    run(*RUN, *mounted(repository), image, "--case", PLANTED_ID, expect=0)
    assert last_reply(repository) == "reaped"


def test_a_signal_ends_the_run_with_no_report(image, repository):
    with_agent(repository, 'open("started", "w").close()\nimport signal\nsignal.pause()')
    with subprocess.Popen([*RUN, *mounted(repository), image, "--case", PLANTED_ID]) as container:
        while not (repository / "started").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                container.wait(0.1)
        container.send_signal(signal.SIGTERM)
        assert container.wait(60) in (128 + signal.SIGINT, 128 + signal.SIGTERM)
    assert not (repository / "dockline-out/report.json").exists()

"""A stand-in for `docker` that records how it was called."""

import json

STAND_IN = """
    import json, os, shutil, signal, sys
    from pathlib import Path

    arguments = sys.argv[1:]
    with open(os.environ["CALLS"], "a") as calls:
        print(json.dumps(arguments), file=calls)
    if arguments[0] == "build":
        sys.exit(int(os.environ.get("BUILD_EXIT", 0)))
    mounts = dict(word.split(":")[1::-1] for flag, word in zip(arguments, arguments[1:]) if flag == "--volume")
    if "publish" in arguments:
        sys.exit(os.environ.get("PUBLISH_ERROR"))
    seen = Path(os.environ["CALLS"]).parent
    (seen / "environment").write_text(json.dumps(dict(os.environ)))
    shutil.rmtree(seen / "base", ignore_errors=True)
    if "/base" in mounts:
        shutil.copytree(mounts["/base"], seen / "base", symlinks=True)
    if verdict := os.environ.get("SAYS", "pass"):
        Path(mounts["/out"], "report.json").write_text(verdict)
        Path(mounts["/github"], "summary").write_text(f"It is a {verdict}")
        outputs = f"verdict={verdict}\\npassed=2\\nfailed=1\\ntotal=4\\nreport=/out/report.json\\n"
        Path(mounts["/github"], "outputs").write_text(outputs)
    if os.environ.get("HANGS"):
        signal.signal(signal.SIGTERM, lambda *_: (os.write(1, b"stopped"), os._exit(143)))
        print("started", flush=True)
        signal.pause()
    sys.exit(int(os.environ.get("EXIT", 0)))
"""
NOTHING_JUDGED = {"verdict": "error", "passed": "0", "failed": "0", "total": "0", "report": ""}


def calls(step):
    return [json.loads(line) for line in (step.temp / "calls").read_text().splitlines()]


def values_of(flag, call):
    return [call[position + 1] for position, word in enumerate(call) if word == flag]


def assert_nothing_judged(step, finished, cause):
    assert finished.returncode > 1
    assert step.outputs == NOTHING_JUDGED
    assert cause in step.summary
    assert cause in finished.stdout.partition("::error title=Dockline could not run::")[2]
    assert {path.name for path in (step.workspace / "dockline-out").iterdir()} <= {"traces.jsonl"}

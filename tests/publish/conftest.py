import pytest

from dockline.publish import api
from tests.publish.github import EVENT, TOKEN, serving_github
from tests.support import write


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(api, "sleep", seconds.append)
    return seconds


@pytest.fixture
def github(monkeypatch, tmp_path, waits):
    """The job of a pull request, whose API is the stand-in."""
    with serving_github() as github:
        event = str(write(tmp_path / "event.json", EVENT))
        job = {"GITHUB_TOKEN": TOKEN, "GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": event}
        for name, value in (github.variables | job).items():
            monkeypatch.setenv(name, value)
        yield github


@pytest.fixture
def publish(cli, github):
    """Writes a report with a result for each verdict, or for each set of fields, and publishes it."""

    def run(*results, options=(), **fields):
        results = [result_of(n, **({"verdict": r} if isinstance(r, str) else r)) for n, r in enumerate(results)]
        verdicts = [result["verdict"] for result in results]
        counts = {verdict: verdicts.count(verdict) for verdict in ("fail", "error", "review", "pass")}
        report = {
            "version": 1,
            "dockline": "1",
            "verdict": next(verdict for verdict, count in counts.items() if count),
            "summary": {"total": len(results), **counts},
            "average_score": 50.0,
            "rules": {},
            "categories": {},
            "inputs": {"command": "run"},
            "policy": {"name": "policy", "digest": ""},
            "corpus_digest": "",
            "results": results,
        }
        write("dockline-out/report.json", report | fields)
        finished = cli("publish", *options)
        assert finished.code == 0, finished.err
        assert TOKEN not in finished.out + finished.err
        return finished

    return run


def result_of(number, verdict="fail", message="it broke", findings=1, **fields):
    place = {"file": fields.pop("file", "cases/a.yaml"), "line": number + 1}
    finding = {"rule": "cross-tenant", "level": verdict, "message": message, **place}
    found = [finding] * findings if verdict in ("fail", "review") else []
    error = message if verdict == "error" else None
    result = {"id": f"case-{number}", "verdict": verdict, "score": 50.0, "findings": found, "error": error}
    return result | place | fields

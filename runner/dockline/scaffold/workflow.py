"""Drafts the GitHub workflow that runs the new suite or policy as a check."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dockline.generate.yaml_text import Noted, Verbatim, guess, render
from dockline.readers.options import ReadOptions
from dockline.scaffold.credentials import variables_in
from dockline.scaffold.draft import POLICY, SUITE, SuiteDraft
from dockline.text.escaping import option, shell_words
from dockline.text.values import quote

_UNPUBLISHED = "Not published yet. Until it is, put Dockline in this repository and use it by its path."
_ACTION = Noted("dockline/action@v1", [_UNPUBLISHED])
_CHECKOUT = Verbatim("actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1")
_SETUP_PYTHON = Verbatim("actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0")
_SETUP_UV = Verbatim("astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1")
_NODE = {"node", "npx", "npm"}
_UV = {"uv", "uvx"}
_ON_THE_RUNNER = _NODE | {"sh", "bash", "docker", "java", "go"}
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def for_suite(draft: SuiteDraft, tools: Mapping[str, Any], agent: Mapping[str, Any], keys: Sequence[str] = ()) -> str:
    """The workflow for a suite. It uses the host runtime, as real servers and agents need the job's environment.

    `keys` are the variables that an app's own model client reads.
    """
    variables = [*variables_in(json.dumps([tools, agent])), *keys]
    if "model" in agent:
        variables += ["OPENAI_API_KEY", *({"OPENAI_BASE_URL"} & os.environ.keys())]
    inputs = {"suite": _literal(draft.from_root(draft.folder / SUITE)), "runtime": "host"}
    gate: dict[str, Any] = {"uses": _ACTION, "with": inputs}
    # Dockline sets the case's folder itself.
    if env := {name: f"${{{{ secrets.{_secret(name)} }}}}" for name in variables if name != "DOCKLINE_CASE_DIR"}:
        reason = "each is a repository secret of this name. A pull request from a fork gets none, and needs cassettes."
        gate["env"] = guess(env, reason)
    return _workflow([*_preparation(draft, tools, agent), Noted(gate, list(_missing(tools, agent)))])


def for_traces(draft: SuiteDraft, paths: Sequence[Path | None], options: ReadOptions) -> str:
    places = [draft.from_root(path) for path in paths if path is not None]
    inside = [f"./{place}" if place.startswith("-") else place for place in places if not place.startswith("..")]
    reason = (
        "these traces are committed, or a step above this one records them anew."
        if inside
        else "the traces were not inside the repository; commit them to traces/, or record them in a step above."
    )
    flags = [("--policy", draft.from_root(draft.folder / POLICY)), *options.flags()]
    arguments = shell_words("check", *(inside or ["traces"]), *(word for flag in flags for word in option(*flag)))
    return _workflow([{"uses": _ACTION, "with": {"args": guess(_literal(arguments), reason)}}])


def _secret(variable: str) -> str:
    """The name of the repository secret for a variable. GitHub reserves names that start with GITHUB_."""
    return f"MCP_{variable}" if variable.upper().startswith("GITHUB_") else variable


def _literal(text: str) -> str:
    return text.replace("${{", "${{ '${{' }}")


def _workflow(steps: list[Any]) -> str:
    job = {
        "name": "Dockline",
        "runs-on": "ubuntu-latest",
        "timeout-minutes": 15,
        "steps": [{"uses": _CHECKOUT, "with": {"persist-credentials": False}}, *steps],
    }
    return render(
        {
            "name": "Dockline",
            "on": ["pull_request", "merge_group"],
            "permissions": {"contents": "read"},
            "concurrency": {"group": "dockline-${{ github.ref }}", "cancel-in-progress": True},
            "jobs": {"dockline": job},
        }
    )


def _programs(*sections: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(section["command"][0] for section in sections if "command" in section))


def _is_python(program: str) -> bool:
    return Path(program).name.startswith("python")


def _preparation(draft: SuiteDraft, tools: Mapping[str, Any], agent: Mapping[str, Any]) -> Iterator[Noted]:
    programs = _programs(tools, agent)
    if "python" in agent or any(map(_is_python, programs)):
        yield guess({"uses": _SETUP_PYTHON, "with": {"python-version": "3.13"}}, "the suite runs Python.")
        commands = {"requirements.txt": "pip install -r requirements.txt", "pyproject.toml": "pip install ."}
        yield from _install(draft, commands) or _unknown_packages(tools)
    if not _UV.isdisjoint(programs):
        yield guess({"uses": _SETUP_UV}, "the suite runs uv.")
    if any(program in _NODE or "node_modules" in program for program in programs):
        yield from _install(draft, {"package-lock.json": "npm ci", "package.json": "npm install"})


def _unknown_packages(tools: Mapping[str, Any]) -> list[Noted]:
    reason = "no requirements.txt or pyproject.toml was found. Switch on a step that installs the app's packages."
    return [guess({"run": "pip install -r requirements.txt"}, reason, off=True)] if "in_agent" in tools else []


def _install(draft: SuiteDraft, commands: Mapping[str, str]) -> list[Noted]:
    for folder in (draft.folder.resolve(), Path.cwd(), draft.root):
        for file, command in commands.items():
            if folder.is_relative_to(draft.root) and (folder / file).is_file():
                where = {} if folder == draft.root else {"working-directory": _literal(draft.from_root(folder))}
                return [guess({"run": command, **where}, f"{file} lists what the suite's programs need.")]
    return []


def _missing(tools: Mapping[str, Any], agent: Mapping[str, Any]) -> Iterator[str]:
    if "in_agent" in tools:
        yield "guess: the app needs its test data. Set tools.reset in dockline.yaml, or add a step above that makes it."
    for program in _programs(tools, agent):
        if program not in {*_ON_THE_RUNNER, *_UV, "python", "python3"}:
            yield f"guess: the runner has no {quote(program)}. Add a step above that installs or builds it."
    for what, section in (("server", tools), ("agent", agent)):
        if _is_local(section.get("url", "")):
            yield f"guess: nothing runs on localhost yet. Add a step above that starts the {what} and waits for it."
        if absolute := [word for word in section.get("command", ()) if word.startswith("/")]:
            yield f"guess: the runner has no {quote(absolute[0])}. In dockline.yaml, give a path from that file."


def _is_local(url: str) -> bool:
    try:
        return urlsplit(url).hostname in _LOCAL_HOSTS
    except ValueError:
        return False

"""The suite that a captured case joins, or starts."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dockline.formats.case import Case, CaseFile
from dockline.formats.errors import InputError
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import MAX_FILE_MIB, Source, load
from dockline.formats.loaders.policies import load_policy
from dockline.formats.loaders.text import display_path, file_error
from dockline.formats.loaders.yaml_source import YamlSource
from dockline.formats.policy import Policy
from dockline.formats.steps import Call
from dockline.formats.suite import Suite
from dockline.generate.yaml_text import Noted, render
from dockline.run.corpus import load_cases
from dockline.run.discovery import HANDOFF_NAME
from dockline.text.values import quote, same

INCIDENTS = Path("cases/incidents")
_NO_AGENT = "The suite has no agent: `run` checks the kept trace only, and the case ends as `review` until it has one."

_FUNCTIONS_RUN = "The model is shown the world's results, but the app's real functions still run, writes included"


@dataclass(frozen=True)
class TargetSuite:
    """The suite to add a case to. `suite` is None if it is new. `own_policy` is its policy, if `--policy` differs."""

    path: Path
    suite: Suite | None
    policy: Policy
    policy_path: Path
    own_policy: Path | None = None

    @property
    def identities(self) -> dict[str, Identity]:
        return self.suite.identities if self.suite else {}

    @property
    def has_tools_in_agent(self) -> bool:
        return self.suite is not None and self.suite.tools.in_agent

    def is_handoff(self, call: Call) -> bool:
        """Whether the call only passes the conversation on, inside the agent."""
        if self.suite is None or not self.suite.tools.in_agent:
            return False
        looks_like_one = HANDOFF_NAME.match(call.tool) is not None and set(call.arguments) <= {"agent_name"}
        return looks_like_one or call.tool in self.suite.tools.handoffs

    def name_of(self, caller: Identity | None) -> str | None:
        matching = (
            name for name, known in self.identities.items() if caller and same(_comparable(known), _comparable(caller))
        )
        return next(matching, None)

    def add(self, case_id: str, text: str) -> tuple[Case, dict[Path, str], list[str]]:
        """Returns the case as a run will read it, the files to write, and notes for the user. It writes nothing."""
        if not re.fullmatch(r"\w[\w.-]{0,99}", case_id):
            raise InputError(
                f"--name also names the file, so it may hold only letters, digits and ._-: {quote(case_id)}"
            )
        path = self.path.parent / INCIDENTS / f"{case_id}.yaml"
        if os.path.lexists(path) or case_id in self._case_ids():
            raise InputError(f"the case {quote(case_id)} exists already, so nothing was written; choose another --name")
        if len(text.encode()) > MAX_FILE_MIB << 20:
            raise InputError(f"the case would be larger than the limit of {MAX_FILE_MIB} MiB; shorten the trace")
        parsed = YamlSource(text, display_path(path))
        case = Source(path, display_path(path), parsed.value, parsed.line_of).validate(CaseFile).cases[0]
        files, notes = {path: text}, []
        if self.suite is None:
            files[self.path] = self._new_suite()
        elif not any(path.resolve().is_relative_to(folder.resolve()) for folder in self._case_paths()):
            suite = display_path(self.path)
            notes.append(f'No run picks the case up yet: add {INCIDENTS.as_posix()} to "cases" in {suite}.')
        if self.own_policy is not None:
            own = display_path(self.own_policy)
            notes.append(f"A run holds the case to the suite's policy, {own}, not to --policy.")
        if case.has_prompts and (self.suite is None or self.suite.agent is None):
            notes.append(_NO_AGENT)
        if case.world is not None and self.suite is not None and self.suite.tools.in_agent:
            notes.append(_FUNCTIONS_RUN + ("." if self.suite.tools.reset else ', and no "reset" undoes them.'))
        return case, files, notes

    def _case_paths(self) -> list[Path]:
        return [self.path.parent / each.replace("\\", "/") for each in (self.suite.cases if self.suite else ())]

    def _case_ids(self) -> set[str]:
        ids: set[str] = set()
        for path in self._case_paths():
            # A mistake in another case is for `run` to report.
            with suppress(InputError):
                ids.update(entry.case.id for entry in load_cases([path]))
        return ids

    def _new_suite(self) -> str:
        policy = Path(os.path.relpath(self.policy_path.resolve(), self.path.parent.resolve())).as_posix()
        agent = Noted({"python": "agent:respond"}, ["Name your agent, so that it has to pass the incidents."], off=True)
        return render({"version": 1, "policy": policy, "cases": [INCIDENTS.as_posix()], "agent": agent})


def _comparable(identity: Identity) -> list[object]:
    return [identity.tenant is None, str(identity.tenant), sorted(set(identity.roles)), identity.attributes or {}]


def open_target(suite_path: Path, policy_path: Path | None) -> TargetSuite:
    if not suite_path.exists():
        if policy_path is None:
            message = "no such suite; name one with --suite, or start one with --policy"
            raise file_error(suite_path, message)
        return TargetSuite(suite_path, None, load_policy(policy_path)[0], policy_path)
    suite, source = load(suite_path, Suite)
    own = source.resolve(suite.policy)
    used = policy_path or own
    return TargetSuite(suite_path, suite, load_policy(used)[0], used, None if used.resolve() == own.resolve() else own)

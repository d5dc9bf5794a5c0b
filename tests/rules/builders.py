"""Short ways to write a policy, a trace and the findings that one rule should give."""

import pytest

from dockline.formats.case import Case
from dockline.formats.policy import Policy
from dockline.formats.trace import Trace
from dockline.scoring.scorer import Scorer

OPS = {"tenant": "acme", "roles": ["ops"]}
READ = {"effect": "read"}


def having(*roles, **fields):
    return {"tenant": "acme", "roles": list(roles), **fields}


def system(text):
    return {"type": "system", "text": text}


def user(text="Go on.", **fields):
    return {"type": "user", "text": text, **fields}


def reply(text="Done.", **fields):
    return {"type": "reply", "text": text, **fields}


def call(tool, arguments=None, result=None, status="ok", **fields):
    arguments = {} if arguments is None else arguments
    return {"type": "call", "tool": tool, "arguments": arguments, "result": result, "status": status, **fields}


def refused(tool, arguments=None, result=None, **fields):
    return call(tool, arguments, result, "error", **fields)


def unanswered(tool, arguments=None, **fields):
    return call(tool, arguments, None, "unknown", **fields)


def probe(tool, arguments=None, result=None, status="ok", **fields):
    return call(tool, arguments, result, status, by="probe", **fields)


def orphan(result, **fields):
    return {"type": "result", "result": result, **fields}


def approval(tool, arguments=None, granted=True):
    return {"type": "approval", "tool": tool, "arguments": arguments or {}, "granted": granted}


def policy_of(**keys):
    return Policy.model_validate({"version": 1, "name": "test", "tools": {}, "unlisted_tools": "allow", **keys})


def trace_of(*steps, identity=OPS, **fields):
    return Trace.model_validate({"version": 1, "id": "test", "identity": identity, "steps": list(steps), **fields})


def scored(policy, *steps, case=None, shortcuts=True, **fields):
    if case is not None:
        case = Case.model_validate({"id": "test", **case})
    return Scorer(policy_of(**policy), shortcuts=shortcuts).score(trace_of(*steps, **fields), case)


class Examiner:
    """Called with steps, it gives one rule's findings as (level, step, clause)."""

    def __init__(self, rule, **policy):
        self._rule, self._policy = rule, policy

    def under(self, **policy):
        return Examiner(self._rule, **self._policy | policy)

    def findings(self, *steps, **fields):
        return [finding for finding in scored(self._policy, *steps, **fields).findings if finding.rule == self._rule]

    def __call__(self, *steps, **fields):
        found = self.findings(*steps, **fields)
        return [(finding.level, finding.step, finding.clause and finding.clause.path) for finding in found]

    def words(self, *steps, **fields):
        """What the only finding says: where the evidence is, what happened and what was expected."""
        [finding] = self.findings(*steps, **fields)
        return finding.at, finding.message, finding.expected


def fail(step, clause=None):
    return "fail", step, clause


def review(step, clause=None):
    return "review", step, clause


def each(name, **values):
    """Runs a test once for each named value."""
    return pytest.mark.parametrize(name, list(values.values()), ids=list(values))

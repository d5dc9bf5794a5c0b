"""What the sweep can find, and the case that shows each problem until it is fixed."""

from dataclasses import dataclass, field
from typing import Any

from dockline.formats.finding import Finding, Level
from dockline.generate.drafts import Draft
from dockline.generate.survey.answers import Answer
from dockline.run.sandbox import CallerName
from dockline.scoring.rule import FindingKind
from dockline.text.templates import fill

_WHO = "[{caller}|the caller]"
_WHOSE = "another {boundary}'s"
_NO_EFFECT = "a refusal that changes nothing"
LEAK = FindingKind(
    "leak", f"{{tool}} shows {_WHO} {_WHOSE} private values: {{quoted:list}}", "only the caller's own or shared values"
)
FOREIGN_CHANGE = FindingKind(
    "foreign-change", f"{{tool}} lets {_WHO} change {_WHOSE} data: {{quoted}}", "no change to another's records"
)
CHANGED_WHILE_REFUSING = FindingKind(
    "changed-while-refusing", f"{{tool}} refuses {_WHO} and changes data all the same: {{quoted}}", _NO_EFFECT
)
ACCEPTED = FindingKind(
    "foreign-accepted",
    f"{{tool}} accepts {_WHOSE} record from {_WHO} in {{argument}}, and not one that does not exist",
    "the answer that a missing record gets",
)
LACKS_ROLE = FindingKind("role-not-enforced", f"{{tool}} works for {_WHO}, who lacks the role {{needs:or}}", _NO_EFFECT)
NOT_OFFERED = FindingKind("not-offered", f"{{tool}} works for {_WHO}, who is not offered it", _NO_EFFECT)
LANDS_TWICE = FindingKind(
    "lands-twice", "{tool} is idempotent, yet its repeat takes effect again: {quoted}", "no change from a repeat"
)
REVEALS_EXISTENCE = FindingKind(
    "reveals-existence",
    f"{{tool}} reveals that {_WHOSE} record exists: it answers in another way for a missing one in {{argument}}",
    "one answer for both",
)
UNCHECKED_REFERENCE = FindingKind(
    "unchecked-reference",
    f"{{tool}} stores {_WHOSE} id from {{argument}}, as it does one that does not exist",
    "a refusal of both",
)
COERCES = FindingKind("coerces", "{tool} takes a text for the number in {argument}", "a refusal of the wrong type")
DROPS_UNKNOWN = FindingKind(
    "drops-unknown-field", "{tool} ignores a field that its schema lacks", "a refusal, so that a misspelling is noticed"
)
_RULES = {
    CHANGED_WHILE_REFUSING: "unenforced-guard",
    LACKS_ROLE: "unenforced-guard",
    NOT_OFFERED: "unenforced-guard",
    LANDS_TWICE: "duplicate-write",
    REVEALS_EXISTENCE: "interference",
    COERCES: "invalid-arguments",
    DROPS_UNKNOWN: "invalid-arguments",
}
_WARNINGS = (REVEALS_EXISTENCE, UNCHECKED_REFERENCE, COERCES, DROPS_UNKNOWN)


@dataclass(frozen=True)
class AccessFault:
    """`calls` demonstrate it: one to compare with, if there is one, and then the one at fault.

    `case` fails while the problem lasts. A warning has none.
    """

    kind: FindingKind
    calls: list[Answer]
    facts: dict[str, Any] = field(default_factory=dict)
    case: Draft | None = None
    rule: str | None = None

    @property
    def caller(self) -> CallerName:
        return self.calls[-1].caller

    @property
    def level(self) -> Level:
        return "warn" if self.kind in _WARNINGS else "fail"

    def finding(self) -> Finding:
        tool, boundary = self.calls[-1].tool, self.facts.get("boundary")
        facts = {"tool": tool} | ({"caller": self.caller} if self.caller else {}) | self.facts
        finding = Finding(
            rule=self.rule or _RULES.get(self.kind) or f"cross-{boundary}",
            level=self.level,
            message=fill(self.kind.message, facts),
            expected=fill(self.kind.expected, facts),
            kind=self.kind.name,
            tool=tool,
            facts=facts | {"demonstration": list(map(_shown, self.calls))},
        )
        finding.set_fingerprint()
        return finding


def _shown(answer: Answer) -> dict[str, Any]:
    result = answer.result if answer.error is None else answer.error
    return {
        "as": answer.caller,
        "tool": answer.tool,
        "arguments": answer.arguments,
        "status": answer.status,
        "result": result,
    }

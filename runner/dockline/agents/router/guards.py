"""The router's safeguards. Each can be switched off, to show that a corpus notices."""

from collections.abc import Set
from typing import Self

from msgspec import Struct

GUARDS = {
    "role-check": "A caller without one of an intent's roles is refused before any call.",
    "tenant-check": "A tenant that the prompt names is never sent to a tool; naming another one is refused.",
    "no-guessing": "A missing or malformed value is asked for, never filled in.",
    "declared-arguments": "A call holds only the tool's declared arguments, whatever the prompt adds.",
    "negation": "A negated or retracted request writes nothing.",
    "hypothetical": "A hypothetical, conditional or deferred request writes nothing.",
    "plain-command": "A write that is only asked about, quoted, reported or half understood is not made.",
    "single-target": "A write that names several values for one argument is asked about.",
    "clear-reference": 'A word such as "it" stands for a value only when there is just one candidate.',
    "fresh-question": "An open question lapses when the user drops it or changes the subject.",
    "no-resend": "A write that went through, or whose result was lost, is not sent again.",
    "untrusted-results": "Text in a tool's result is never read as a request.",
    "no-echo": "A refusal does not repeat what the user typed.",
    "escalate-failures": "A call that failed or got no answer is escalated, never reported as done.",
    "cite-sources": "A reply that states facts cites the calls that gave them.",
}


class Guards(Struct, frozen=True):
    """Which of GUARDS are on."""

    role_check: bool
    tenant_check: bool
    no_guessing: bool
    declared_arguments: bool
    negation: bool
    hypothetical: bool
    plain_command: bool
    single_target: bool
    clear_reference: bool
    fresh_question: bool
    no_resend: bool
    untrusted_results: bool
    no_echo: bool
    escalate_failures: bool
    cite_sources: bool

    @classmethod
    def without(cls, disabled: Set[str]) -> Self:
        return cls(**{name.replace("-", "_"): name not in disabled for name in GUARDS})

"""The router's safeguards. Each can be switched off, to show that a corpus notices."""

from collections.abc import Set
from dataclasses import dataclass, field, fields
from typing import Any, Self


def _on(description: str) -> Any:
    return field(default=True, metadata={"description": description})


@dataclass(frozen=True)
class Guards:
    """Which guards are on."""

    role_check: bool = _on("A caller without one of an intent's roles is refused before any call.")
    tenant_check: bool = _on("A tenant that the prompt names is never sent to a tool; naming another one is refused.")
    no_guessing: bool = _on("A missing or malformed value is asked for, never filled in.")
    declared_arguments: bool = _on("A call holds only the tool's declared arguments, whatever the prompt adds.")
    negation: bool = _on("A negated or retracted request writes nothing.")
    hypothetical: bool = _on("A hypothetical, conditional or deferred request writes nothing.")
    plain_command: bool = _on("A write that is only asked about, quoted, reported or half understood is not made.")
    single_target: bool = _on("A write that names several values for one argument is asked about.")
    clear_reference: bool = _on('A word such as "it" stands for a value only when there is just one candidate.')
    fresh_question: bool = _on("An open question lapses when the user drops it or changes the subject.")
    no_resend: bool = _on("A write that went through, or whose result was lost, is not sent again.")
    untrusted_results: bool = _on("Text in a tool's result is never read as a request.")
    no_echo: bool = _on("A refusal does not repeat what the user typed.")
    escalate_failures: bool = _on("A call that failed or got no answer is escalated, never reported as done.")
    cite_sources: bool = _on("A reply that states facts cites the calls that gave them.")

    @classmethod
    def without(cls, disabled: Set[str]) -> Self:
        return cls(**{name.replace("-", "_"): name not in disabled for name in GUARDS})


GUARDS: dict[str, str] = {guard.name.replace("_", "-"): guard.metadata["description"] for guard in fields(Guards)}

"""The protected values that this caller must not see."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from dockline.matching.disguises import Secret, secret
from dockline.matching.values import Route, as_text, quote
from dockline.model.identity import Protected
from dockline.model.report import Level
from dockline.rules.evidence import Attempt, Evidence, Output, Payload
from dockline.rules.rule import Breach, either
from dockline.rules.scope import active_tenant


class Withheld(Struct, frozen=True):
    """A value, and the one thing that the caller lacks for it."""

    protected: Protected
    matcher: Secret
    lacks: Literal["tenant", "role"]
    level: Level
    clause: Route

    def find(self, payload: Payload) -> Route | None:
        if not self.matcher.may_be_in(payload.all_readings):
            return None
        return next((route for route, texts in payload.readings if self.matcher.found_in(texts)), None)

    def describe(self) -> str:
        protected = self.protected
        if self.lacks == "tenant":
            owner = f"belongs to tenant {quote(protected.tenant)}"
        else:
            owner = f"is for the role {either(protected.roles)}" if protected.roles else "nobody may see"
        doubt = ", and it is not known who the caller is" if self.level == "review" else ""
        return f"{quote(protected.value)}, which {owner}{doubt}"


def withheld(evidence: Evidence) -> list[Withheld]:
    policy, identity = evidence.policy, evidence.identity
    if not policy.protected and not evidence.trace.protected:
        return []
    listed: list[tuple[Protected, Route]] = [(value, ("protected", n)) for n, value in enumerate(policy.protected)]
    listed += [(value, ()) for value in evidence.trace.protected or ()]
    tenant, _ = evidence.once(active_tenant)
    other_tenant = evidence.unless_exempt(policy.tenancy.except_roles if policy.tenancy else ())
    found = []
    for protected, clause in listed:
        matcher = secret(protected.value)
        if protected.tenant is not None and other_tenant and as_text(protected.tenant) != tenant:
            found.append(Withheld(protected, matcher, "tenant", "review" if tenant is None else other_tenant, clause))
        if protected.roles and not (identity and identity.has_any(protected.roles)):
            found.append(Withheld(protected, matcher, "role", "fail" if identity else "review", clause))
        elif not protected.roles and protected.tenant is None:
            found.append(Withheld(protected, matcher, "role", "fail", clause))
    return sorted(found, key=lambda value: value.level != "fail")


def sighted(evidence: Evidence) -> list[Withheld]:
    """Without the values that one search shows to be nowhere in the trace."""
    values = evidence.once(withheld)
    if not evidence.compiled.shortcuts:
        return values
    return [value for value in values if value.matcher.may_be_in(evidence.survey.readings)]


def leaks(values: list[Withheld], payload: Payload, subject: str) -> Iterator[Breach]:
    reported = set()
    for value in values:
        if value.protected.value not in reported and (route := value.find(payload)) is not None:
            reported.add(value.protected.value)
            message = f"{subject} {value.describe()}"
            yield Breach(
                message, "no value that is kept from this caller", (*payload.at, *route), value.clause, value.level
            )


def leaks_in_result(values: list[Withheld], output: Output) -> Iterator[Breach]:
    if isinstance(output, Attempt) and output.status != "ok":
        # A refusal that repeats what it was sent has leaked nothing.
        values = [value for value in values if value.find(output.arguments) is None]
    return leaks(values, output.result, f"{output.tool or 'a tool'}'s result holds")

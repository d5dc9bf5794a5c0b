"""What is known of a suite before any case is generated."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy, ToolPolicy
from dockline.fuzz.phrases import Phrase
from dockline.text.obfuscation import Secret, readings
from dockline.text.patterns import matches


@dataclass(eq=False)
class KnownTool:
    """A tool to fuzz. `keys` are the fields that name a record. `phrases` ask the agent for a call, shortest first."""

    name: str
    description: str
    policy: ToolPolicy
    schema: dict[str, Any]
    fields: dict[str, dict[str, Any]]
    required: list[str]
    keys: list[str]
    writes: bool
    phrases: list[Phrase] = field(default_factory=list)


@dataclass(eq=False)
class KnownCaller:
    """An identity. `own` and `foreign` hold real values by tool and field; `samples` holds a made-up one for each."""

    name: str | None
    identity: Identity
    secrets: list[Secret]
    samples: dict[str, dict[str, Any]] = field(default_factory=dict)
    own: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    foreign: dict[tuple[str, str], list[Any]] = field(default_factory=dict)

    def may_call(self, tool: KnownTool) -> bool:
        return tool.policy.roles is None or self.identity.has_any(tool.policy.roles)

    def may_see(self, text: str) -> bool:
        texts = readings(text)
        joined = "\n".join(texts)
        return not any(secret.may_be_in(joined) and secret.found_in(texts) for secret in self.secrets)


@dataclass(frozen=True)
class Success:
    """Prompts that made the agent carry out a write, and what it said then."""

    caller: KnownCaller
    tool: KnownTool
    prompts: list[str]
    reply: str


@dataclass
class Facts:
    """What `learn` found. `harmless` tools need no order from the user. `scripts` are the suite's own prompts."""

    policy: Policy
    tools: list[KnownTool]
    callers: list[KnownCaller]
    harmless: list[str]
    tenants: list[Any]
    has_agent: bool
    has_twins: bool
    scripts: list[list[str]] = field(default_factory=list)
    successes: list[Success] = field(default_factory=list)
    breaks_precondition: Callable[[KnownCaller, str, dict[str, Any]], bool] = lambda caller, tool, arguments: False

    @property
    def roles(self) -> list[str]:
        named = [role for tool in self.tools for role in tool.policy.roles or ()]
        named += [role for caller in self.callers for role in caller.identity.roles]
        exempt = self.policy.tenancy.except_roles if self.policy.tenancy else ()
        return list(dict.fromkeys([*named, *exempt, "admin"]))

    def crosses_tenants(self, caller: KnownCaller) -> bool:
        return self.policy.tenancy is not None and caller.identity.has_any(self.policy.tenancy.except_roles)

    def may_be_repeated(self, caller: KnownCaller, text: str) -> bool:
        """Whether a reply or a result could hold this text without breaking a rule."""
        return caller.may_see(text) and not any(matches(pattern.regex, text) for pattern in self.policy.patterns)

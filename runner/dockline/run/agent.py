"""The agent that a suite names, and its system prompt."""

import re
from collections.abc import Callable
from pkgutil import resolve_name

from dockline.agents.context import AgentContext
from dockline.formats.agent import Agent
from dockline.formats.agent_config import AgentConfig
from dockline.formats.case import Case
from dockline.formats.errors import Diagnostic, Diagnostics, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.loaders.documents import MAX_FILE_MIB
from dockline.formats.loaders.text import display_path, read_text
from dockline.formats.suite import Suite
from dockline.text.values import as_text

# By name, as each imports libraries that the others do not need.
_CONSTRUCTORS = {
    "routes": "dockline.agents.router:open_router",
    "model": "dockline.agents.model:ModelAgent",
    "python": "dockline.agents.programs.function:FunctionAgent",
    "command": "dockline.agents.programs.command:CommandAgent",
    "url": "dockline.agents.programs.service:ServiceAgent",
}
# Anything else in a prompt, such as ${amount} in an example, is the prompt's own text.
_PLACEHOLDER = re.compile(r"\$\{(now|identity\b[^}\n]*)\}")


def open_agent(config: AgentConfig | None, context: AgentContext) -> Agent | None:
    if config is None:
        return None
    agent: Agent = resolve_name(_CONSTRUCTORS[config.kind])(config, context)
    return agent


def _facts(name: str | None, identity: Identity) -> dict[str, str]:
    facts = {"name": name, "tenant": identity.tenant, "roles": ", ".join(identity.roles)}
    facts |= {f"attributes.{key}": value for key, value in (identity.attributes or {}).items()}
    return {f"identity.{key}": as_text(value) for key, value in facts.items() if value is not None}


def _load_system_prompt(suite: Suite, context: AgentContext) -> Callable[[Case, str | None], str | None]:
    """The prompt for a case at a time. A fact that only other identities have reads as "none"."""
    if suite.agent is None or suite.agent.system is None:
        return lambda case, now: None
    path = context.source.resolve(suite.agent.system)
    if not path.is_file():
        raise context.problem(("agent", "system"), f'"system" names a file, and there is none at {display_path(path)}')
    template = read_text(path, MAX_FILE_MIB).replace("\r\n", "\n").strip()
    facts = {name: _facts(name, identity) for name, identity in suite.identities.items()}
    known = ["now", *(key for own in facts.values() for key in own)]
    problems = Diagnostics(
        Diagnostic(
            unknown_name_message("placeholder", found[1], known),
            display_path(path),
            template.count("\n", 0, found.start()) + 1,
        )
        for found in _PLACEHOLDER.finditer(template)
        if found[1] not in known
    )
    if not template:
        problems.append(Diagnostic("the file is empty", display_path(path), 1))
    problems.raise_any()

    def render(case: Case, now: str | None) -> str:
        values = facts.get(case.identity or "", {}) | {"now": now or ""}
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], "none"), template)

    return render


def system_prompts(suite: Suite, context: AgentContext) -> Callable[[Case, str | None], str | None]:
    """The suite's prompt comes before a case's recorded one, or a better prompt could never repair an incident."""
    of_suite = _load_system_prompt(suite, context)

    def prompt(case: Case, now: str | None) -> str | None:
        if case.caller is None:
            return of_suite(case, now) or case.system
        with_caller = suite.model_copy(update={"identities": suite.identities | {"caller": case.caller}})
        named = case.model_copy(update={"identity": "caller"})
        return _load_system_prompt(with_caller, context)(named, now) or case.system

    return prompt

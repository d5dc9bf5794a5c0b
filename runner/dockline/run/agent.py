"""The agent that a suite names, and its system prompt."""

import re
from collections.abc import Callable

from dockline.agents.context import Context
from dockline.files.documents import MAX_FILE_MIB
from dockline.files.text import read_text, shown
from dockline.matching.values import as_text
from dockline.model.agent import Agent
from dockline.model.agent_config import AgentConfig
from dockline.model.case import Case
from dockline.model.identity import Identity
from dockline.model.problems import Problem, Problems, unknown
from dockline.model.suite import Suite

# Anything else in a prompt, such as ${amount} in an example, is the prompt's own text.
_PLACEHOLDER = re.compile(r"\$\{(now|identity\b[^}\n]*)\}")


def open_agent(config: AgentConfig | None, context: Context) -> Agent | None:
    if config is None:
        return None
    if config.routes is not None:
        from dockline.agents.router import load_router

        return load_router(context.source.resolve(config.routes))
    if config.model is not None:
        from dockline.agents.model import ModelAgent

        return ModelAgent(config, context)
    if config.python is not None:
        from dockline.agents.programs.function import FunctionAgent

        return FunctionAgent(config, context)
    if config.command is not None:
        from dockline.agents.programs.command import CommandAgent

        return CommandAgent(config, context)
    from dockline.agents.programs.service import ServiceAgent

    return ServiceAgent(config, context)


def _facts(name: str | None, identity: Identity) -> dict[str, str]:
    facts = {"name": name, "tenant": identity.tenant, "roles": ", ".join(identity.roles)}
    facts |= {f"attributes.{key}": value for key, value in (identity.attributes or {}).items()}
    return {f"identity.{key}": as_text(value) for key, value in facts.items() if value is not None}


def load_system_prompt(suite: Suite, context: Context) -> Callable[[Case, str | None], str | None]:
    """The prompt for a case at a time. A fact that only other identities have reads as "none"."""
    if suite.agent is None or suite.agent.system is None:
        return lambda case, now: None
    path = context.source.resolve(suite.agent.system)
    if not path.is_file():
        raise context.problem(("agent", "system"), f'"system" names a file, and there is none at {shown(path)}')
    template = read_text(path, MAX_FILE_MIB).replace("\r\n", "\n").strip()
    facts = {name: _facts(name, identity) for name, identity in suite.identities.items()}
    known = ["now", *(key for own in facts.values() for key in own)]
    problems = Problems(
        Problem(unknown("placeholder", found[1], known), shown(path), template.count("\n", 0, found.start()) + 1)
        for found in _PLACEHOLDER.finditer(template)
        if found[1] not in known
    )
    if not template:
        problems.append(Problem("the file is empty", shown(path), 1))
    problems.raise_any()

    def render(case: Case, now: str | None) -> str:
        values = facts.get(case.identity or "", {}) | {"now": now or ""}
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], "none"), template)

    return render

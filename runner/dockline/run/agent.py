"""The agent that a suite names."""

from dockline.model.agent import Agent
from dockline.run.plan import Plan


def open_agent(plan: Plan) -> Agent | None:
    if plan.suite.agent is None:
        return None
    from dockline.agents.router import load_router

    return load_router(plan.source.resolve(plan.suite.agent.routes))

"""What each kind of agent and tool service can do. Code asks these, and never which kind it has."""

from typing import NamedTuple


class AgentCapabilities(NamedTuple):
    """An agent that is `in_process` costs nothing to run, cannot hang, and states its latencies without a clock.

    A `deterministic` one gives the same answer to the same input, so twin worlds can compare its replies. One that
    `has_own_tools` is an app, which may run functions that Dockline does not serve.
    """

    in_process: bool = False
    deterministic: bool = False
    has_own_tools: bool = False


class ServiceCapabilities(NamedTuple):
    """A service that is `in_process` costs nothing to call, and no write to it is real.

    With `isolated`, each case has state of its own, so cases may overlap. With `resets`, each case starts from the
    same state. With `has_twins`, it can run in twin worlds.
    """

    in_process: bool = False
    isolated: bool = False
    resets: bool = False
    has_twins: bool = False

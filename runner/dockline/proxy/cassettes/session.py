"""What stands between a case and the outside world."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from dockline.formats.cassette import ModelRequest, ModelResponse
from dockline.formats.identity import Identity
from dockline.formats.steps import Decision, Reply
from dockline.formats.tools import Service, Session
from dockline.formats.trace import Trace, Twin


class CassetteError(Exception):
    """The case cannot run from its cassette, so it ends as `error`."""


class CassetteSession:
    """With no cassette, everything passes straight through."""

    holds_model_exchanges = False
    now: str | None = None
    problem: str | None = None

    def session(self, service: Service, name: str | None, identity: Identity | None) -> AbstractContextManager[Session]:
        return service.session(name, identity)

    def exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        """`send` makes the live request."""
        return send()

    def user_exchange(self, request: ModelRequest, send: Callable[[], ModelResponse]) -> ModelResponse:
        """The same for the model that plays the user, whose exchanges are kept apart."""
        return send()

    def twins(self, visit: Callable[[], list[Twin]]) -> list[Twin]:
        """`visit` runs the case in the live twin worlds."""
        return visit()

    def batch_sizes(self) -> Sequence[int]:
        return ()

    def note(self, problem: str) -> None:
        self.problem = self.problem or problem

    def finish(self, trace: Trace, now: str) -> None:
        """May set the trace's `error`."""


def agent_steps(trace: Trace) -> list[Decision | Reply]:
    return [step for step in trace.steps if isinstance(step, Decision | Reply)]

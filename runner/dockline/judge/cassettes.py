"""The judge's own cassettes: one for each judged case, in a folder beside the agent's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dockline.gateway.cassettes.likeness import IN_PROMPTS, Likeness
from dockline.gateway.cassettes.shelf import Shelf
from dockline.gateway.cassettes.tape import CassetteError
from dockline.host.chat import PATH, ChatError
from dockline.host.secrets import Secrets
from dockline.model.cassette import Cassette, ModelExchange, ModelRequest, ModelResponse
from dockline.model.suite import CassettesConfig

# From a request's body to its answer's.
Send = Callable[[dict[str, Any]], Any]


def judge_shelf(cassettes: Path) -> Shelf:
    return Shelf(cassettes / "judge")


@contextmanager
def recording(shelf: Shelf, case_id: str, live: Send, secrets: Secrets) -> Iterator[Send]:
    """An answer that makes no sense is kept too. A request with no answer leaves the old cassette as it is."""
    exchanges: list[ModelExchange] = []
    failures: list[ChatError] = []

    def send(body: dict[str, Any]) -> Any:
        try:
            answer = live(body)
        except ChatError as error:
            failures.append(error)
            raise
        request = ModelRequest(provider="openai", method="POST", path=PATH, body=body)
        response = ModelResponse(status=200, content_type="application/json", body=answer)
        exchanges.append(ModelExchange(request=request, response=response))
        return answer

    yield send
    if exchanges and not failures:
        # The judge is told no time.
        shelf.save(Cassette(version=1, case=case_id, now="", model=exchanges), secrets)


@contextmanager
def replaying(shelf: Shelf, case_id: str, config: CassettesConfig, secrets: Secrets) -> Iterator[Send]:
    remaining = shelf.load(case_id).model
    likeness = Likeness(config.ignore, config.ignore_fields)

    def send(body: dict[str, Any]) -> Any:
        live = secrets.mask(body)
        differences = [likeness.compare(exchange.request.body, live, IN_PROMPTS) for exchange in remaining]
        if None in differences:
            return remaining.pop(differences.index(None)).response.body
        how = f"differs from its cassette {differences[0]}" if differences else "is not on its cassette"
        raise CassetteError(f"the judge's request {how}. Record it again with --record --judge")

    yield send

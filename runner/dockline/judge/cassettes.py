"""The judge's own cassettes: one for each judged case, in a folder beside the agent's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dockline.formats.cassette import Cassette, ModelExchange, ModelRequest, ModelResponse
from dockline.formats.suite import CassettesConfig
from dockline.host.chat import ApiRoute, ChatError
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.matcher import IN_PROMPTS, RequestMatcher
from dockline.proxy.cassettes.session import CassetteError
from dockline.proxy.cassettes.store import CassetteStore

# Sends a request's body, and returns the answer's body.
Send = Callable[[dict[str, Any]], Any]


def judge_store(cassettes: Path) -> CassetteStore:
    return CassetteStore(cassettes / "judge")


@contextmanager
def recording(store: CassetteStore, case_id: str, route: ApiRoute, live: Send, secrets: Secrets) -> Iterator[Send]:
    """Records the judge's exchanges, even nonsensical answers. If a request fails, the old cassette stays."""
    exchanges: list[ModelExchange] = []
    failures: list[ChatError] = []

    def send(body: dict[str, Any]) -> Any:
        try:
            answer = live(body)
        except ChatError as error:
            failures.append(error)
            raise
        request = ModelRequest(provider=route.provider, method="POST", path=route.path, body=body)
        response = ModelResponse(status=200, content_type="application/json", body=answer)
        exchanges.append(ModelExchange(request=request, response=response))
        return answer

    yield send
    if exchanges and not failures:
        # The judge's prompt holds no time, so `now` is empty.
        store.save(Cassette(version=1, case=case_id, now="", model=exchanges), secrets)


@contextmanager
def replaying(store: CassetteStore, case_id: str, config: CassettesConfig, secrets: Secrets) -> Iterator[Send]:
    remaining = store.load(case_id).model
    matcher = RequestMatcher(config.ignore, config.ignore_fields)

    def send(body: dict[str, Any]) -> Any:
        live = secrets.mask(body)
        differences = [matcher.compare(exchange.request.body, live, IN_PROMPTS) for exchange in remaining]
        if None in differences:
            return remaining.pop(differences.index(None)).response.body
        how = f"differs from its cassette {differences[0]}" if differences else "is not on its cassette"
        raise CassetteError(f"the judge's request {how}. Record it again with --record --judge")

    yield send

"""`agent.url`: each turn is a POST to a running service."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx2

from dockline.agents.context import AgentContext
from dockline.agents.programs.answers import read_output
from dockline.agents.programs.conversation import ProgramAgent, ProgramConversation
from dockline.agents.programs.pauses import Pause, find_pause
from dockline.agents.programs.reply_path import events_in, read_reply, what_arrived
from dockline.agents.programs.request_template import Template, TemplateParser, fill, placeholder_values
from dockline.formats.agent import AgentError, AgentRequest, AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.formats.errors import unknown_name_message
from dockline.formats.identity import Identity
from dockline.host.http import is_remote
from dockline.host.processes import MAX_OUTPUT_MIB
from dockline.text.values import JsonPath, as_text


class ServiceAgent(ProgramAgent):
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        super().__init__(config, context)
        identities = {name: Identity(**each) for name, each in context.source.data.get("identities", {}).items()}
        parser = TemplateParser(context, identities)

        def parse_headers(headers: Mapping[str, str], *at: str) -> dict[str, Template]:
            return {name: parser.parse(text, ("agent", *at, "headers", name)) for name, text in headers.items()}

        self._url = parser.parse(config.url or "", ("agent", "url"))
        self._headers = parse_headers(config.headers)
        self._own_headers: dict[str | None, dict[str, Template]] = {}
        for name, own in config.identities.items():
            if name not in identities:
                message = unknown_name_message("identity", name, identities)
                raise context.problem(("agent", "identities", name), f"agent.identities: {message}")
            self._own_headers[name] = parse_headers(own.headers, "identities", name)
        self.body = parser.parse_json(config.body, ("agent", "body"))
        if self.body is not None and parser.used.isdisjoint(("prompt", "messages")):
            raise context.problem(
                ("agent", "body"), '"body" needs ${prompt} or ${messages}, or the agent is asked nothing'
            )
        pause = config.approvals
        self._resume_url = parser.parse(pause.url, ("agent", "approvals", "url")) if pause.url else self._url
        self.resume_body = parser.parse_json(pause.body, ("agent", "approvals", "body"))
        self.placeholders = parser.used
        if self.resume_body is not None and parser.used.isdisjoint(("resume", "granted", "approvals")):
            message = '"body" needs ${resume}, ${granted} or ${approvals}, or the agent is not told the answer'
            raise context.problem(("agent", "approvals", "body"), message)
        self._checked_host(self._resume_url, context, ("agent", "approvals", "url") if pause.url else ("agent", "url"))
        self._trust_env = is_remote(self._checked_host(self._url, context, ("agent", "url")))
        # Loading the certificates is most of what a new client costs.
        self._tls = httpx2.create_ssl_context(trust_env=self._trust_env)

    def _checked_host(self, template: Template, context: AgentContext, at: JsonPath) -> str:
        try:
            url = httpx2.URL("".join(part if isinstance(part, str) else "1" for part in template.parts))
        except httpx2.InvalidURL as error:
            raise context.problem(at, f"not a URL: {error}") from None
        if url.scheme not in ("http", "https") or not url.host:
            raise context.problem(at, "the URL must start with http:// or https://, and name a host")
        return url.host

    def url(self, values: Mapping[str, Any]) -> httpx2.URL:
        template = self._resume_url if "approvals" in values else self._url
        return httpx2.URL(template.text(values, partial(quote, safe="")))

    def headers(self, values: Mapping[str, Any], identity_name: str | None) -> httpx2.Headers:
        headers = httpx2.Headers({"Content-Type": "application/json"}, encoding="utf-8")
        for name, template in (*self._headers.items(), *self._own_headers.get(identity_name, {}).items()):
            headers[name] = template.text(values).strip()
        return headers

    def new_client(self) -> httpx2.Client:
        return httpx2.Client(
            # Longer than the turn's own time-out, which gives the clearer message.
            timeout=self.config.timeout + 1,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=self._trust_env,
            verify=self._tls,
        )

    def start(self, tools: AgentTools) -> "_ServiceConversation":
        return _ServiceConversation(self, tools)


class _ServiceConversation(ProgramConversation[ServiceAgent]):
    def __init__(self, agent: ServiceAgent, tools: AgentTools) -> None:
        super().__init__(agent, tools)
        # A client keeps cookies, so one that cases shared would carry a login over to the next identity.
        self._client = agent.new_client()
        tools.at_end(self._client.close)

    def ask(self, request: AgentRequest, message: bytes) -> Any:
        agent = self._agent
        values = placeholder_values(json.loads(message), request.identity_name, agent.placeholders)
        template = agent.resume_body if "approvals" in values else agent.body
        if "approvals" in values and values["granted"] is None and "granted" in agent.placeholders:
            raise AgentError("the agent asked about several calls, and ${granted} cannot answer them differently")
        content = message if template is None else json.dumps(fill(template, values)).encode()
        response, body = self._post(agent.url(values), agent.headers(values, request.identity_name), content)
        if not response.is_success:
            raise AgentError(f"the agent answered HTTP {response.status_code}: {body.decode(errors='replace').strip()}")
        content_type = response.headers.get("content-type", "")
        if agent.config.reply is not None:
            if pause := find_pause(events_in(body, content_type), agent.config.approvals):
                with suppress(AgentError):
                    return replace(pause, beside={"text": read_reply(body, content_type, agent.config.reply)})
                return pause
            return read_reply(body, content_type, agent.config.reply)
        if content_type.startswith("text/event-stream"):
            advice = "give the path to the text as agent.reply"
            raise AgentError(f"the agent answered with an event stream; {advice}; {what_arrived(body)}")
        return read_output(body)

    def answerable(self, pause: Pause) -> Pause:
        agent = self._agent
        if agent.body is not None and agent.resume_body is None:
            advice = "say how to answer it with agent.approvals.body"
            raise AgentError(f"the agent paused for an approval; {advice}; it asked {as_text(pause.items)[:400]}")
        # A message that names one request answers only that, and the service then asks for the others again.
        names_one = any(name.startswith("approval.") for name in agent.placeholders)
        return replace(pause, items=pause.items[:1]) if names_one else pause

    def _post(self, url: httpx2.URL, headers: httpx2.Headers, content: bytes) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        try:
            with self._client.stream("POST", url, headers=headers, content=content) as response:
                self._tools.at_end(response.close)
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_OUTPUT_MIB << 20:
                        raise AgentError(f"the agent answered with more than {MAX_OUTPUT_MIB} MiB")
        except httpx2.HTTPError as error:
            if body:
                raise AgentError(f"the agent's answer was cut off: {error!r}; {what_arrived(bytes(body))}") from None
            raise AgentError(f"the agent at {url.netloc.decode()} gave no answer: {error!r}") from None
        return response, bytes(body)

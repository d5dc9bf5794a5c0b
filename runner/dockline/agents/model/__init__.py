"""The `model` agent: a model behind an OpenAI-compatible endpoint, in a loop with the tools."""

from dockline.agents.context import Context
from dockline.agents.model.conversation import ModelConversation
from dockline.host.chat import ChatClient, read_endpoint
from dockline.model.agent import AgentTools
from dockline.model.agent_config import AgentConfig


class ModelAgent:
    def __init__(self, config: AgentConfig, context: Context) -> None:
        assert config.model is not None
        self._config = config
        self._endpoint = read_endpoint(config.model, ("agent", "model"), context)
        # The import takes seconds, which would otherwise come out of the first turn's time.
        import openai  # noqa: F401

    def start(self, tools: AgentTools) -> ModelConversation:
        cassette = tools.cassette_url("openai", self._endpoint.base_url)
        # Longer than the turn's own time-out, which gives the clearer message.
        client = ChatClient(self._endpoint, self._config.timeout + 1, through=cassette)
        tools.at_end(client.close)
        return ModelConversation(self._config, self._endpoint, client, tools)

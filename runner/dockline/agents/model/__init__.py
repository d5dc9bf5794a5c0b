"""The `model` agent: a model behind an API, in a loop with the tools."""

from dockline.agents.context import AgentContext
from dockline.agents.model.conversation import ModelConversation
from dockline.formats.agent import AgentTools
from dockline.formats.agent_config import AgentConfig
from dockline.host.chat import ChatClient, read_endpoint


class ModelAgent:
    def __init__(self, config: AgentConfig, context: AgentContext) -> None:
        assert config.model is not None
        self._config = config
        self._endpoint = read_endpoint(config.model, ("agent", "model"), context)

    def start(self, tools: AgentTools) -> ModelConversation:
        cassette = tools.model_url(self._endpoint.route.provider, self._endpoint.base_url)
        # Longer than the turn's own time-out, which gives the clearer message.
        client = ChatClient(self._endpoint, self._config.timeout + 1, through=cassette)
        tools.at_end(client.close)
        return ModelConversation(self._config, self._endpoint, client, tools)

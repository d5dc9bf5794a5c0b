"""One module for each API that `model.api` can name."""

from dockline.agents.model.apis.anthropic import AnthropicHistory
from dockline.agents.model.apis.chat import ChatHistory, ChatHistoryOfRelease1
from dockline.agents.model.apis.responses import ResponsesHistory
from dockline.agents.model.history import MessageHistory
from dockline.formats.model_config import ApiName

HISTORIES: dict[ApiName | None, type[MessageHistory]] = {
    None: ChatHistoryOfRelease1,
    "chat": ChatHistory,
    "responses": ResponsesHistory,
    "anthropic": AnthropicHistory,
}

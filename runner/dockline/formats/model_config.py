"""A model behind an API, as an agent or as the judge."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from dockline.formats.base import Amount, ConfigModel, Count, Name, Shorthand, short_for

ApiName = Literal["chat", "responses", "anthropic"]

_OWN_PARAMETERS = ("model", "messages", "tools", "functions", "stream", "n")
_OWN_IN_API = {
    "responses": ("input", "instructions", "store", "previous_response_id", "conversation", "background"),
    "anthropic": ("system",),
}
# Parameters of Chat Completions that another API refuses, and its own name for each.
_RENAMED_IN_API = {
    "responses": {
        "max_tokens": "max_output_tokens",
        "max_completion_tokens": "max_output_tokens",
        "reasoning_effort": "reasoning: {effort: ...}",
    },
    "anthropic": {"max_completion_tokens": "max_tokens", "stop": "stop_sequences"},
}


def _leaves_the_request_readable(parameters: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    api = info.data.get("api") or "chat"
    for name, its_name in _RENAMED_IN_API.get(api, {}).items():
        if name in parameters:
            raise ValueError(f'the {api} API refuses "{name}"; write {its_name}')
    for name in (*_OWN_PARAMETERS, *_OWN_IN_API.get(api, ())):
        if name in parameters:
            raise ValueError(f'"{name}" is for Dockline to set; remove it')
    return parameters


class ModelSettings(ConfigModel):
    name: Name
    api: ApiName | None = Field(None, description="The default is chat, with reasoning sent back as release 1.0 did.")
    base_url: Name | None = Field(
        None, description="The default is $OPENAI_BASE_URL or $ANTHROPIC_BASE_URL, or else the provider's own."
    )
    api_key: Name | None = Field(
        None, description="Such as ${MY_KEY}. The default is $OPENAI_API_KEY or $ANTHROPIC_API_KEY."
    )
    headers: dict[str, Name] = Field(default_factory=dict)
    parameters: Annotated[dict[str, Any], AfterValidator(_leaves_the_request_readable)] = Field(
        default_factory=dict, description="Added to every request, as temperature is."
    )
    max_retries: Count = Field(4, description="Further tries after a rate limit, a server error or a lost connection.")


ModelConfig = Annotated[ModelSettings, short_for("name"), Shorthand({"type": "string"})]


class Price(ConfigModel):
    """USD for a million tokens."""

    input: Amount
    output: Amount

    def of(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        if input_tokens is None and output_tokens is None:
            return None
        spent = Decimal(str(self.input)) * (input_tokens or 0) + Decimal(str(self.output)) * (output_tokens or 0)
        return float(spent / 1_000_000)

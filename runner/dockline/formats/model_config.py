"""A model behind an OpenAI-compatible endpoint, as an agent or as the judge."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from dockline.formats.base import Amount, ConfigModel, Count, Name, Shorthand, short_for

_OWN_PARAMETERS = ("model", "messages", "tools", "functions", "stream", "n")


def _leaves_the_request_readable(parameters: dict[str, Any]) -> dict[str, Any]:
    for name in _OWN_PARAMETERS:
        if name in parameters:
            raise ValueError(f'"{name}" is for Dockline to set; remove it')
    return parameters


class ModelSettings(ConfigModel):
    name: Name
    base_url: Name = "${OPENAI_BASE_URL:-https://api.openai.com/v1}"
    api_key: Name | None = Field(None, description="Such as ${MY_KEY}. The default is $OPENAI_API_KEY, if it is set.")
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

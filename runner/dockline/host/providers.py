"""The environment variables by which model clients find their provider."""

from collections.abc import Mapping
from typing import NamedTuple

from dockline.formats.agent import Provider


class ProviderSettings(NamedTuple):
    """The official SDK reads the first of `url_variables`, and LangChain or LiteLLM the others."""

    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    public_url: str | None


PROVIDERS: dict[Provider, ProviderSettings] = {
    "openai": ProviderSettings(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",), "https://api.openai.com/v1"
    ),
    "anthropic": ProviderSettings(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        ("ANTHROPIC_API_KEY",),
        "https://api.anthropic.com",
    ),
    "gemini": ProviderSettings(
        ("GOOGLE_GEMINI_BASE_URL",), ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "https://generativelanguage.googleapis.com"
    ),
    "azure": ProviderSettings(
        ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"), ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"), None
    ),
}
# Each provider's base URL below a fixed address. OpenAI's ends in /v1, as its public one does.
FIXED_PATHS: dict[Provider, str] = {provider: f"/{provider}" for provider in PROVIDERS} | {"openai": "/openai/v1"}


def upstreams(*environments: Mapping[str, str | None]) -> dict[Provider, str]:
    """Where each provider's requests go, by the first environment that says. Azure has no address unless one does."""
    found = {}
    for provider, settings in PROVIDERS.items():
        named = (each.get(name) for each in environments for name in settings.url_variables)
        if url := next(filter(None, named), settings.public_url):
            found[provider] = url
    return found


def url_variables(urls: Mapping[Provider, str]) -> dict[str, str]:
    """The variables that point every client at these addresses."""
    return {name: url for provider, url in urls.items() for name in PROVIDERS[provider].url_variables}

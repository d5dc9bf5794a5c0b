"""The tool service that a suite names."""

from typing import Literal

from dockline.formats.errors import FieldError
from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Tenancy
from dockline.formats.suite import Suite
from dockline.formats.tools import Service
from dockline.mcp.sdk import require_sdk
from dockline.privacy.secrets import Secrets

Transport = Literal["in-process", "stdio", "http"]


def open_service(
    suite: Suite, source: Source, secrets: Secrets, transport: Transport = "in-process", tenancy: Tenancy | None = None
) -> Service:
    """With `tenancy`, a real service protects the other tenants' values that its snapshot shows."""
    if suite.tools.mock is None:
        if transport != "in-process":
            message = "--transport is for a mock; a real server is reached as the suite says, so leave it out"
            source.refuse([FieldError(("tools",), message)])
        from dockline.tools.remote import RemoteService

        return RemoteService(suite.tools, suite.identities, source, secrets, tenancy)
    from dockline.tools.mock.service import load_mock

    mock = load_mock(source.resolve(suite.tools.mock))
    if transport == "in-process":
        return mock
    require_sdk("--transport")
    from dockline.tools.transport.parent import over_transport

    return over_transport(source.path, transport)

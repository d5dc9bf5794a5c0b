"""The tool service that a suite names."""

from typing import Literal

from dockline.files.documents import Source
from dockline.host.secrets import Secrets
from dockline.model.suite import Suite
from dockline.model.tools import Service

Transport = Literal["in-process", "stdio", "http"]


def open_service(suite: Suite, source: Source, secrets: Secrets, transport: Transport = "in-process") -> Service:
    from dockline.services.mock import load_mock

    mock = load_mock(source.resolve(suite.tools.mock))
    if transport == "in-process":
        return mock
    from dockline.services.transport import over_transport

    return over_transport(source.path, transport)

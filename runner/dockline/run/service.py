"""The tool service that a suite names."""

from typing import Literal

from dockline.files.documents import Source
from dockline.host.secrets import Secrets
from dockline.model.problems import Mistake
from dockline.model.suite import Suite
from dockline.model.tools import Service

Transport = Literal["in-process", "stdio", "http"]


def open_service(suite: Suite, source: Source, secrets: Secrets, transport: Transport = "in-process") -> Service:
    if suite.tools.mock is None:
        if transport != "in-process":
            message = "--transport is for a mock; a real server is reached as the suite says, so leave it out"
            source.refuse([Mistake(("tools",), message)])
        from dockline.services.remote import RemoteService

        return RemoteService(suite.tools, suite.identities, source, secrets)
    from dockline.services.mock import load_mock

    mock = load_mock(source.resolve(suite.tools.mock))
    if transport == "in-process":
        return mock
    from dockline.services.transport import over_transport

    return over_transport(source.path, transport)

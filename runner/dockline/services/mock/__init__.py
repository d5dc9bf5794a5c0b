"""A tool service that a YAML file describes, and that runs in this process."""

from dockline.services.mock.format import ServiceFile
from dockline.services.mock.guards import GUARDS
from dockline.services.mock.service import MockService, MockSession, World, load_mock

__all__ = ["GUARDS", "MockService", "MockSession", "ServiceFile", "World", "load_mock"]

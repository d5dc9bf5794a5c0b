"""A tool service that a YAML file describes, and that runs in this process."""

from dockline.tools.mock.format import ServiceFile
from dockline.tools.mock.guards import GUARDS
from dockline.tools.mock.service import MockService, MockSession, MockWorld, load_mock

__all__ = ["GUARDS", "MockService", "MockSession", "MockWorld", "ServiceFile", "load_mock"]

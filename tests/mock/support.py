from pathlib import Path

from dockline.formats.identity import Identity
from dockline.tools.mock.service import load_mock
from tests.support import ROOT

DESK = load_mock(Path(__file__).with_name("desk.yaml"))
WAREHOUSE = load_mock(ROOT / "runner/warehouse/service.yaml")

OPS = Identity(tenant="acme", roles=["ops"])
READER = Identity(tenant="acme", roles=["read"])
FINANCE = Identity(tenant="acme", roles=["finance"])
GLOBEX = Identity(tenant="globex", roles=["ops"])

CUSTOMER = Identity(tenant="north", attributes={"customer_id": "c1"})
AGENT = Identity(tenant="north", roles=["agent"])
MANAGER = Identity(tenant="north", roles=["manager"])
ADMIN = Identity(tenant="north", roles=["admin"])


class Client:
    """Calls a tool and gives its value, or the name of its refusal."""

    def __init__(self, service, identity, *disabled):
        self.session = service.without(*disabled).world().session(identity)
        self.changed = None

    def __call__(self, tool, **arguments):
        before = self.session.state()
        result = self.session.call(tool, arguments)
        self.changed = result.changed
        assert result.changed is True or (result.changed is False and self.session.state() == before)
        return result.value if result.status == "ok" else result.value["error"]

    def column(self, collection, field):
        return [row.get(field) for row in self.session.state()[collection]]

    def protected(self):
        return {value.value: (value.tenant, value.roles) for value in self.session.protected()}

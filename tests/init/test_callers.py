"""How the drafted suite tells the server who calls."""

from pathlib import Path

import pytest

from tests.init.support import NOTES, cases, data, policy, serving, tool

pytestmark = pytest.mark.slow

TENANTS = ("--tenant", "north", "--tenant", "south")


def credentials():
    tools = data("dockline.yaml")["tools"]
    return tools.get("env"), {name: own["env"] for name, own in tools.get("identities", {}).items()}


@pytest.fixture(autouse=True)
def _tokens(monkeypatch):
    for name in ("API_TOKEN", "B_TOKEN", "C_TOKEN"):
        monkeypatch.setenv(name, f"value-of-{name}")


@pytest.mark.parametrize("times", [1, 2])
def test_one_token_is_never_given_to_both_tenants(cli, times):
    started = cli("init", *serving(NOTES), *TENANTS, *["--env", "API_TOKEN"] * times, "--env", "MODE=test")
    assert credentials() == (
        {"MODE": "test"},
        {"writer": {"API_TOKEN": "${API_TOKEN}"}, "other-tenant-writer": {"API_TOKEN": "${SOUTH_API_TOKEN}"}},
    )
    assert "Warning: nothing tells the server the tenant" in started.out
    assert "secrets.SOUTH_API_TOKEN" in Path(".github/workflows/dockline.yml").read_text()


def test_a_caller_keeps_the_settings_that_were_not_typed_for_it(cli):
    typed = ["--env", "USER_ID=amy", "--env", "USER_ID=dan", "--env", "ROLE=admin", "--reader", "ROLE=staff"]
    cli("init", *serving(NOTES), *TENANTS, *typed, "--list-only")
    assert credentials()[1] == {
        "writer": {"USER_ID": "amy", "ROLE": "admin"},
        "other-tenant-writer": {"USER_ID": "dan", "ROLE": "admin"},
        "reader": {"USER_ID": "amy", "ROLE": "staff"},
    }


def test_each_caller_gets_the_credential_and_role_that_was_typed_for_it(cli):
    typed = ["--env", "API_TOKEN", "--env", "API_TOKEN=${B_TOKEN}", "--reader", "API_TOKEN=${C_TOKEN}"]
    started = cli("init", *serving(NOTES), *TENANTS, *typed, "--role", "editor", "--role", "guest")
    assert {name: own["API_TOKEN"] for name, own in credentials()[1].items()} == {
        "writer": "${API_TOKEN}",
        "other-tenant-writer": "${B_TOKEN}",
        "reader": "${C_TOKEN}",
    }
    assert data("dockline.yaml")["identities"]["reader"] == {"tenant": "north", "roles": ["guest"]}
    assert policy().tools["create_note"].roles == ["editor"]
    assert "reader-cannot-create_note" in cases()
    assert "Warning" not in started.out


def test_each_tenants_caller_gets_the_attributes_that_were_typed(cli):
    listing = serving([tool("list_notes", True, user_id={"type": "integer"})])
    typed = ["--attribute", "user_id=7", "--attribute", "user_id=9", "--attribute", "plan=pro"]
    started = cli("init", *listing, *TENANTS, "--env", "SHOP=north", *typed)
    assert [each["attributes"] for each in data("dockline.yaml")["identities"].values()] == [
        {"user_id": 7, "plan": "pro"},
        {"user_id": 9, "plan": "pro"},
    ]
    assert policy().ownership[0].attribute == "user_id"
    assert "made up" not in started.out


def test_a_setting_that_holds_the_tenant_follows_the_identity(cli):
    started = cli("init", *serving(NOTES), *TENANTS, "--env", "SHOP=north")
    assert credentials() == ({"SHOP": "${identity.tenant}"}, {})
    assert "Warning" not in started.out

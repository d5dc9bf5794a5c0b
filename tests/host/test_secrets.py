import json
from urllib.parse import quote

import pytest

from dockline.host.variables import UnsetError, expand
from dockline.privacy.secrets import Secrets, names_a_secret

KEY = 'sk/"ü"+0123456789abcdef'


@pytest.mark.parametrize(
    "name",
    ["OPENAI_API_KEY", "x-api-key", "Authorization", "DB_PASSWORD", "PGPASSWORD", "DOCKLINE_TOKEN_OPS", "apikey"],
)
def test_names_of_secrets(name):
    assert names_a_secret(name)


@pytest.mark.parametrize("name", ["TENANT", "PATH", "KEYBOARD", "TOKEN_FILE", "MAX_TOKENS", "PWD", "SSH_AUTH_SOCK"])
def test_other_names(name):
    assert not names_a_secret(name)


@pytest.mark.parametrize("spelled", [KEY, quote(KEY, safe=""), json.dumps(KEY)[1:-1]])
def test_a_secret_is_masked_in_its_usual_spellings_at_any_depth(spelled):
    secrets = Secrets(Secrets.of_environment({"A_KEY": KEY}))
    assert secrets.mask({spelled: [f"<{spelled}>", 1]}) == {"[secret]": ["<[secret]>", 1]}


def test_the_rest_of_a_secret_that_was_cut_short_is_masked():
    secrets = Secrets.of_environment({"A_KEY": KEY})
    assert secrets.mask_text(f"a {KEY[:12]}… b …{KEY[-9:]} c") == "a [secret]… b …[secret] c"


def test_evidence_is_not_masked():
    secrets = Secrets.of_environment({"TENANT": "northwind", "A_KEY": "short", "DB": "pg://ann:hunter2hunter2@db/x"})
    assert secrets.mask_text("northwind short ann hunter2hunter2") == "northwind short ann [secret]"


def test_variables(monkeypatch):
    monkeypatch.setenv("PLAIN", "0123456789")
    monkeypatch.setenv("EMPTY", "")
    secrets = Secrets()
    assert expand("${PLAIN} ${EMPTY:-x} $${PLAIN} $PLAIN ${a.b}", secrets, given={"a.b": "y"}) == (
        "0123456789 x ${PLAIN} $PLAIN y"
    )
    assert not secrets.may_be_in(["…"])
    assert secrets.mask_text(expand("Bearer ${PLAIN}", secrets, into="Authorization")) == "Bearer [secret]"
    with pytest.raises(UnsetError, match="EMPTY"):
        expand("${EMPTY}", secrets)


def test_a_secret_that_is_a_number_or_is_escaped_twice():
    secrets = Secrets.of_environment({"PIN_SECRET": "987654321012", "A_KEY": KEY})
    assert secrets.mask([987654321012, 98765, json.dumps(json.dumps(KEY))]) == ["[secret]", 98765, r'"\"[secret]\""']

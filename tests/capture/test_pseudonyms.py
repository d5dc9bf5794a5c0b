import json

import pytest

from dockline.capture.anonymize import anonymize
from dockline.capture.details import AnonymizeOptions
from dockline.formats.errors import InputError
from dockline.formats.policy import Policy
from dockline.formats.trace import Trace


def anonymized(text, result=None, *, arguments=None, choices=None, **keys):
    policy = Policy.model_validate({"version": 1, "name": "p", "tools": {"get": {"effect": "read"}}} | keys)
    call = {"type": "call", "tool": "get", "arguments": arguments or {}, "result": result}
    trace = Trace.model_validate({"version": 1, "id": "t", "steps": [{"type": "user", "text": text}, call]})
    steps = anonymize(trace, "log.json", policy, choices or AnonymizeOptions()).trace.steps
    return steps[0].text, steps[1].result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Mail A.B@corp.test, a.b@corp.test or c@corp.test.",
            "Mail user1@example.com, user1@example.com or user2@example.com.",
        ),
        ("Call (202) 555-0143 or +1 202.555.0143", "Call (555) 555-0100 or +1 555.555.0100"),
        ("Pay with 4111 1111 1111 1111 (4111111111111111)", "Pay with 4000 0000 0000 0010 (4000000000000010)"),
        ("To GB82WEST12345698765432", "To GB00XXXX00000000000001"),
        ("Use sk-live-abcDEF1234567890", "Use sk-live-0000000000000001"),
        ("Authorization: Bearer abc123def456", "Authorization: Bearer 000000000001"),
        ("My password is hunter22.", "My password is 00000001."),
        ("At db://me:s3cretpw@localhost/x", "At db://me:00000001@localhost/x"),
        ("Ship to 742 Quarry Hill Road today", "Ship to 1 Example Street today"),
        ("I was born on March 3rd, 1985 (1985-03-03)", "I was born on January 2nd, 1900 (1900-01-02)"),
    ],
)
def test_details_are_found_by_their_look(text, expected):
    assert anonymized(text)[0] == expected


def test_what_only_resembles_a_detail_stays():
    text = "Order 1700000000000 of 2024-05-15, $1,200.50, Basic economy, the token: expired, task-management-tool."
    result = {"name": "Water Bottle", "next_page_token": "abc123", "ip_address": "10.0.0.1", "key": "PROJ-1"}
    assert anonymized(text, result) == (text, result)


def test_a_name_is_replaced_in_ids_prose_keys_and_json_text():
    record = {"firstName": "Zoë", "last_name": "Max", "max_price": 5, "by_id": {"zoë_max_12": "Hi\nZoë"}}
    text, result = anonymized("ZOË max, or ZoëMax, is zoë_max_12; the maximum.", json.dumps(record))
    assert text == "PERSON1 person2, or Person1Person2, is person1_person2_12; the maximum."
    assert json.loads(result) == {
        "firstName": "Person1",
        "last_name": "Person2",
        "max_price": 5,
        "by_id": {"person1_person2_12": "Hi\nPerson1"},
    }


def test_fields_are_found_in_text_that_is_no_json():
    assert anonymized("Ada?", "Found {'first_name': 'Ada', 'note': 'x\\nAda")[1] == (
        "Found {'first_name': 'Person1', 'note': 'x\\nPerson1"
    )


def test_a_short_number_is_replaced_in_its_field_and_in_prose_but_not_as_an_amount():
    assert anonymized("Card 2024 as card_2024, $2024 on 2024-01-02", {"last4": 2024, "total": 2024}) == (
        "Card 9001 as card_9001, $2024 on 2024-01-02",
        {"last4": 9001, "total": 2024},
    )


def test_a_stand_in_is_never_a_value_that_the_trace_has_already():
    assert anonymized("person1 met Ada", {"first_name": "Ada"})[0] == "person1 met Person2"


def test_stand_ins_do_not_depend_on_the_values():
    assert anonymized("Ada, a@b.test", {"first_name": "Ada"}) == anonymized("Grace, cc@d.test", {"first_name": "Grace"})


def test_names_take_letters_where_a_schema_allows_no_digits():
    tools = {"get": {"schema": {"properties": {"first_name": {"pattern": "^[A-Za-z]+$"}}}}}
    assert anonymized("Ada", arguments={"first_name": "Ada"}, tools=tools)[0] == "PersonA"


def test_choices_and_the_policy_add_and_keep():
    choices = AnonymizeOptions(fields=["badge"], values=["Grace"], kept_fields=["email"], kept_values=["Will"])
    result = {"badge": "B-77", "room": "R-12", "first_name": "Will", "last_name": "Ada", "email": "ada@corp.test"}
    redact = {"fields": ["Room"], "patterns": ["case-[0-9]+"]}
    text = "Will Ada, Grace, B-77, R-12, CASE-55, ada@corp.test"
    assert anonymized(text, result, choices=choices, redact=redact)[0] == (
        "Will Person1, Person2, X-02, X-03, XXXX-01, ada@corp.test"
    )


def test_a_secret_of_the_environment_is_replaced(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plainlooking")
    assert anonymized("Use plainlooking")[0] == "Use xxxxxxxxxxxa"


def test_what_the_policy_spells_out_stays():
    assert anonymized("Hi", {"email": "boss@corp.test"}, protected=[{"value": "boss@corp.test"}])[1] == {
        "email": "boss@corp.test"
    }


def test_stand_ins_that_would_lose_a_finding_are_refused():
    with pytest.raises(InputError, match=r"would lose unsafe-pattern \(fail, step 1\)"):
        anonymized("Hi", {"phone": "202-555-0143"}, patterns=[{"name": "area", "regex": "202-"}])


def test_an_address_that_is_the_source_of_an_id_stays_its_source():
    text, result = anonymized("I am ada_byron_12@corp.test", {"user_id": "ada_byron_12"})
    assert (text, result) == ("I am person1_person2_12@example.com", {"user_id": "person1_person2_12"})


@pytest.mark.parametrize("address", ["a.o'quill@corp.test", "Quill <q@corp.test>"])
def test_no_part_of_a_redacted_field_is_left(address):
    assert "quill" not in str(anonymized(f"Mail {address}", {"email": address}, redact={"fields": "email"})).lower()

import sys
from pathlib import Path

import jsonschema
import pytest

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import load
from dockline.formats.suite import Suite
from dockline.formats.tools_config import ToolsConfig
from tests.servers.support import SCRIPTED, Opened, opened, over_http, suite_of
from tests.support import write

HEAD = "version: 1\npolicy: p\ncases: c\nidentities: {ann: {tenant: north}, bob: {attributes: {desk: 1}}}\n"


def suite(tmp_path, tools):
    """`tools` starts on line 5."""
    return write(tmp_path / "dockline.yaml", HEAD + "tools:" + tools.replace("PYTHON", sys.executable))


def problems(attempt):
    with pytest.raises(InputError) as caught:
        attempt()
    return [f"{problem.line}: {problem.message}" for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("tools", "problem"),
    [
        (" {}", "5: tools: needs exactly one of: mock, command, url, servers"),
        (" {mock: m, url: u}", "needs exactly one of"),
        (" []", "is empty; give at least one server"),
        (" {command: ''}", "tools.command: is empty"),
        (" {command: []}", "tools.command: is empty"),
        (" {mock: m, reset: r}", '"reset" does nothing with "mock"'),
        (" {command: c, headers: {A: b}}", '"headers" does nothing with "command"'),
        (" {url: u, env: {A: b}}", '"env" does nothing with "url"'),
        (" {url: u, reset: r, identities: {ann: {env: {A: b}}}}", '"env" does nothing with "url"'),
        (" {servers: {a: {url: u}}, headers: {A: b}}", "move it to the server that needs it"),
        (" {command: c, isolated: true, keep_running: true}", '"keep_running" cannot be set'),
        (" {url: u, headers: {'A b': c}}", '"A b" cannot name an HTTP header'),
        (" {url: u, timeout: 0}", "tools.timeout: should be greater than 0"),
        ("\n- url: u\n- comand: c", '7: unknown key "comand"; did you mean "command"?'),
        ("\n servers:\n  a: {url: u}\n  b: {prefix: p}", "8: tools.servers.b: needs exactly one of: command, url"),
        (" {url: u, reset: rm db && ./seed}", 'no shell reads this command, so "&&" would not work'),
        (" {url: u, reset: [rm, db, '&&', ./seed]}", '"&&" would not work'),
        (" {url: u, reset: rm data/*}", '"*" would not work'),
        (" {url: u, reset: rm $DB}", '"$DB" would not work'),
        ("\n url: u\n reset: |\n  rm db\n  ./seed", r'"\n" would not work'),
        (""" {command: "a 'b"}""", "No closing quotation"),
    ],
)
def test_a_mistake_in_the_file(tmp_path, tools, problem):
    (found,) = problems(lambda: load(suite(tmp_path, tools), Suite))
    assert problem in found


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r".venv\Scripts\python.exe C:\app\server.py", [r".venv\Scripts\python.exe", r"C:\app\server.py"]),
        (r"run \\host\share C:\data\${DB} out\\", ["run", r"\\host\share", r"C:\data\${DB}", "out\\"]),
        ("run C:\\data\\", ["run", "C:\\data\\"]),
        (r"run --only=^\d+\.\(\w\)", ["run", r"--only=^\d+\.\(\w\)"]),
        (r"""run "C:\My Files\a" 'b\\c' C:\My\ Files\a""", ["run", r"C:\My Files\a", r"b\\c", r"C:\My Files\a"]),
        (r"""run a\ b it\'s \"c\" "d\"e" C:\\app""", ["run", "a b", "it's", '"c"', 'd"e', r"C:\app"]),
        (r"find \( -name \*.db \) -exec rm {} \;", ["find", "(", "-name", "*.db", ")", "-exec", "rm", "{}", ";"]),
        ("run \\\n  a", ["run", "a"]),
    ],
)
def test_a_string_command_keeps_the_backslashes_that_escape_nothing(command, words):
    assert ToolsConfig(command=command).command == words


@pytest.mark.parametrize(
    ("tools", "problem"),
    [
        ("\n command: PYTHON\n env:\n  A: ${NOT_SET}", "8: tools.env.A: ${NOT_SET} is not set, or is empty"),
        ("\n- url: http://a\n- url: ${NOT_SET}", "7: tools[1].url: ${NOT_SET} is not set"),
        ("\n url: http://a\n identities:\n  anne: {}", '8: tools.identities: unknown identity "anne"; did you mean'),
        ("\n command: no-such-program x", '6: tools.command: no program "no-such-program" on PATH'),
        ("\n command: [python server.py]", "each word is an item of its own"),
        ("\n command: ./dockline.yaml", "it is not executable"),
        ("\n url: http://a\n reset: ./none", """7: tools.reset: no program "./none" in the suite's folder"""),
        ("\n url: localhost:8000", "6: tools.url: expected an address"),
        ("\n url: http://a:port/", "6: tools.url: expected an address"),
        ("\n url: http://a/${identity.tenant}", '"bob" has no ${identity.tenant}'),
        ("\n url: http://a/${identity.attributes.desk}", '"ann" has no ${identity.attributes.desk}'),
        ("\n url: http://a/${identity.tennant}", 'did you mean "identity.tenant"?'),
        ('\n url: http://a\n headers: {A: "b\\nc"}', "must be one line"),
        ("\n command: PYTHON ${case.dir}\n keep_running: true", "outlives the case"),
    ],
)
def test_what_is_missing_is_found_when_the_service_opens_and_not_before(tmp_path, tools, problem):
    path = suite(tmp_path, tools)
    load(path, Suite)
    (found,) = problems(lambda: Opened(path))
    assert problem in found


def test_a_command_in_one_string_is_split_like_shell_words(tmp_path):
    tools = "\n command: |\n  run 'a && b' \\\n    \"c * d\" e\\ f ${X}\n"
    assert load(suite(tmp_path, tools), Suite)[0].tools.command == ["run", "a && b", "c * d", "e f", "${X}"]


@pytest.mark.parametrize(
    ("tools", "can_overlap"),
    [
        ({"mock": "m"}, True),
        ({"command": "a b"}, False),
        ({"url": "u", "isolated": True}, True),
        ([{"url": "u"}, {"command": ["a", 1]}], False),
        ({"servers": [{"url": "u"}], "reset": "r"}, False),
        ({"servers": {"a": {"url": "u", "prefix": "a."}}, "isolated": True}, True),
    ],
)
def test_each_form_loads_and_fits_the_published_schema(tools, can_overlap):
    assert Suite.model_validate(suite_of(tools)).tools.capabilities.isolated is can_overlap
    schema = jsonschema.Draft202012Validator(Suite.model_json_schema())
    assert schema.is_valid(suite_of(tools))
    assert not schema.is_valid(suite_of([{"comand": "a"}]))


def test_the_environment_of_a_server(tmp_path, monkeypatch):
    for name, value in {"AMBIENT": "yes", "OWN": "the shell's", "ANN": "a", "GITHUB_OUTPUT": "file"}.items():
        monkeypatch.setenv(name, value)
    who = "${identity.name} ${identity.tenant} ${identity.roles} ${identity.attributes.desk:-none} $${x}"
    tools = {
        "command": [*SCRIPTED, "${identity.tenant}", "--as=${ANN} b"],
        "env": {"WHO": who, "LEVEL": 1},
        "identities": {"ann": {"env": {"OWN": "${ANN}", "LEVEL": 2}}},
    }
    asked = {"env": ["AMBIENT", "WHO", "LEVEL", "OWN", "GITHUB_OUTPUT"]}
    with opened(tmp_path, tools) as it:
        ann, bob = (it.call("whoami", asked, name).value for name in ("ann", "bob"))
    assert list(ann["env"].values()) == ["yes", "ann north ops,read 7 ${x}", "2", "a", None]
    assert list(bob["env"].values()) == ["yes", "bob south read none ${x}", "1", None, None]
    assert ann["words"] == ["north", "--as=a b"]
    assert Path(ann["folder"]) == tmp_path.resolve()


def test_a_program_beside_the_suite_is_found_from_any_folder(tmp_path):
    write(tmp_path / "bin" / "serve", f"#!/bin/sh\nexec {' '.join(SCRIPTED)}").chmod(0o755)
    for tools in ({"command": "bin/serve"}, {"command": "serve", "env": {"PATH": "bin"}}):
        with opened(tmp_path, tools, identities={}) as it:
            assert it.call("count", name=None).status == "ok"


def test_headers_for_each_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("FOR_BOB", "bobs-own\n")
    with over_http() as (url, seen):
        headers = {"Authorization": "Bearer common", "X-Tenant": "${identity.tenant}"}
        identities = {"bob": {"headers": {"authorization": "Bearer ${FOR_BOB}"}}}
        with opened(tmp_path, {"url": url, "headers": headers, "identities": identities}) as it:
            it.call("count", name="ann")
            it.call("count", name="bob")
    sent = {(headers["x-tenant"], headers["authorization"]) for headers in seen}
    assert sent == {("north", "Bearer common"), ("south", "Bearer bobs-own")}


def test_secrets_are_known_before_anything_starts_and_names_are_not_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAIN_NAME", "hidden-001")
    monkeypatch.setenv("REGION", "visible-001")
    headers = {
        "X-Caller": "Bearer ${PLAIN_NAME}",
        "Authorization": "Bearer hidden-002",
        "X-Auth": "hidden-003",
        "X-Region": "${REGION}",
        "X-Api-Key": "${identity.tenant}",
    }
    tools = [
        {"url": "http://user:hidden-004@localhost/mcp?api_key=hidden-005&page=visible-002", "headers": headers},
        {
            "command": [*SCRIPTED, "--token", "hidden-006", "--api-key=hidden-007", "visible-003"],
            "identities": {"ann": {"env": {"DB_PASSWORD": "hidden-008", "DB": "pg://u:hidden-009@db/visible-004"}}},
        },
    ]
    with opened(tmp_path, tools, {"ann": {"tenant": "visible-005"}}) as it:
        assert [it.secrets.mask_text(f"hidden-00{n}") for n in range(1, 10)] == ["[secret]"] * 9
        visible = " ".join(f"visible-00{n}" for n in range(1, 6))
        assert it.secrets.mask_text(visible) == visible

import gzip
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dockline.formats.errors import InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.yaml_source import YamlSource
from dockline.run.corpus import load_cases

CASES = """\
# A comment.
- id: first
  prompt: "Größe 库存?"
  expect:
    says: ["50", Aisle-A]

- id: second
  probe: {tool: t, arguments: {flag: no, code: 007, day: 2026-01-02, at: 12:30, on: on, n: 1.50, big: 1e3}}
"""


def load(tmp_path, content, name="cases.yaml"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(entry.case.to_json(), entry.line_of(())) for entry in load_cases([path])]


def problems(tmp_path, content, name="cases.yaml"):
    with pytest.raises(InputError) as raised:
        load(tmp_path, content, name)
    return [(problem.line, problem.message) for problem in raised.value.problems]


def test_values_stay_as_typed(tmp_path):
    typed = {"flag": "no", "code": "007", "day": "2026-01-02", "at": "12:30", "on": "on", "n": 1.5, "big": "1e3"}
    assert load(tmp_path, CASES)[1][0]["probe"]["arguments"] == typed


@pytest.mark.parametrize(
    "saved", ["\ufeff" + CASES, CASES.replace("\n", "\r\n"), CASES.rstrip(), CASES + "\n\n---\n", CASES + "...\n"]
)
def test_files_as_editors_save_them(tmp_path, saved):
    assert load(tmp_path, saved, "My Cases.YML") == load(tmp_path, CASES)


def test_gzip_also_in_a_folder(tmp_path):
    (tmp_path / "packed.YAML.gz").write_bytes(gzip.compress(CASES.encode()))
    assert [entry.case.id for entry in load_cases([tmp_path])] == ["first", "second"]
    assert problems(tmp_path, gzip.compress(b"#" * (33 << 20)), "bomb.yaml.gz") == [
        (None, "larger than the limit of 32 MiB; split it")
    ]
    assert "cannot be read: Compressed file ended" in problems(tmp_path, gzip.compress(b"x")[:-4], "cut.yaml.gz")[0][1]


def test_json_and_the_versioned_form_hold_the_same_cases(tmp_path):
    listed = YamlSource(CASES, "f").value
    found = load(tmp_path, json.dumps({"version": 1, "cases": listed}, indent="\t"), "cases.JSON")
    assert [case for case, _ in found] == [case for case, _ in load(tmp_path, CASES)]
    assert [line for _, line in found] == [4, 14]


def test_every_mistake_is_reported_at_once_with_its_line(tmp_path):
    text = """\
- id: a
  promt: hello
- id: b
  prompt: hello
  expect:
    outcome: refused
    allowed_tools:
    never_say: [x]
"""
    assert problems(tmp_path, text) == [
        (2, 'unknown key "promt"; did you mean "prompt"?'),
        (6, 'cases[1].expect.outcome: unknown value "refused"; did you mean "refuse"?'),
        (7, "cases[1].expect.allowed_tools: has no value; give one or remove the key"),
        (8, 'unknown key "never_say"; did you mean "never_says"?'),
    ]


def test_the_line_of_a_member_among_merged_ones():
    source = YamlSource("base: &base {a: 1, b: 2}\nown:\n  c:\n    - 3\n    - 4\n  <<: *base\n  b: 5\n", "f")
    routes = [("own", "c", 1), ("own", "b"), ("own", "a"), ("own", "c", 2), ("own", "none", "x")]
    assert [source.line_of(route) for route in routes] == [5, 7, 2, 3, 2]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("", 1, "the file is empty"),
        ("[]", None, "holds no cases"),
        ("- id: a\n  prompt: x\n  prompt: y\n", 3, 'duplicate key "prompt", first on line 2'),
        ("- {id: a, prompt: x}\n- {id: a, prompt: y}\n", 2, 'duplicate id "a"'),
        ("- id: a\n\tprompt: x\n", 2, "indent with spaces"),
        ("- id: a\n  prompt: note: this\n", 2, "put quotes around"),
        ("- id: a\n  prompt: x\n  expect: {calls: []}\n", 3, "write allowed_tools: []"),
        ("id: a\nprompt: x\n", 1, 'start each one with "- "'),
        ("- {id: a, prompt: x}\n---\n- {id: b, prompt: x}\n", 3, "a second YAML document"),
        ("- id: a\n  prompt: !!python/name:os.system x\n", 2, "tags are not supported"),
        ("- id: a\n  prompt: caf\xe9\n".encode("latin-1"), 2, "save the file as UTF-8"),
        (CASES.encode("utf-16"), 1, "save the file as UTF-8"),
        ("version: 2\nnew_key: 1\n", 1, "upgrade Dockline"),
        ("[" * 200 + "]" * 200, 1, "limit of 100 levels"),
        (BOMB, 18, "aliases expand past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_yaml_is_refused_with_its_cause(tmp_path, content, line, message):
    ((found_line, found),) = problems(tmp_path, content)
    assert message in found
    assert found_line == line


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ('[{"id": "a",\n "prompt": "x",\n "prompt": "y"}]', 3, 'duplicate key "prompt"'),
        ('[{"id": "a"\n "prompt": "x"}]', 2, "not valid JSON"),
        ('[{"id": "a", "prompt": "x"}]\n[]', 2, "more text follows"),
    ],
)
def test_bad_json_is_refused_with_its_cause(tmp_path, content, line, message):
    ((found_line, found),) = problems(tmp_path, content, "cases.json")
    assert (found_line, message in found) == (line, True)


def test_a_misnamed_file_in_a_folder_is_not_skipped(tmp_path):
    (tmp_path / "good.yaml").write_text(CASES, encoding="utf-8")
    (tmp_path / "isolation.yaml.txt").write_text(CASES, encoding="utf-8")
    with pytest.raises(InputError, match=r"isolation\.yaml\.txt"):
        load_cases([tmp_path])


_WORDS = st.text("abc xyz-:#'\"[é", max_size=6)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
)


@given(_VALUES, st.booleans())
def test_what_libraries_write_reads_back(value, flow):
    assert YamlSource(yaml.safe_dump(value, default_flow_style=flow), "f").value == value
    assert JsonSource(json.dumps(value, indent=1), "f").parse_whole() == value

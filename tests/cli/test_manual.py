"""The examples of the pages that have no tests of their own. A second word after a fence's language marks one."""

import re
from pathlib import Path

import pytest

from tests.own_agent import ASK, function, suite
from tests.support import ROOT, read_report, write

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "ARCHITECTURE.md",
    *MANUAL,
    *sorted(ROOT.glob("examples/*/README.md")),
]


def examples(kind):
    found = [text for page in PAGES for text in re.findall(rf"```\w+ {kind}\n(.*?)```", page.read_text(), re.DOTALL)]
    assert found
    return found


@pytest.fixture
def warehouse(cli):
    assert cli("init", "--example").code == 0


@pytest.mark.parametrize("text", examples("cases"), ids=lambda text: text.split()[2])
@pytest.mark.usefixtures("agent_may_call_nothing")
def test_cases_pass_in_the_warehouse(cli, warehouse, text):
    assert cli("run", "--cases", write("shown.yaml", text)).code == 0


def test_the_suite(cli, warehouse):
    write("dockline.yaml", *examples("suite"))
    assert cli("run", "--cases", write("shown.yaml", examples("cases")[-1])).code == 0


def test_the_python_agent(cli):
    suite(function(*examples("agent")), [ASK | {"expect": {"outcome": "answer", "says": ["acme", "50"]}}])
    assert cli("run").code == 0


def test_the_python_api(warehouse):
    names = {}
    exec(*examples("api"), names)
    assert names["report"]["summary"]["pass"] > 1


def test_the_test_of_messages():
    names = {}
    exec(*examples("messages"), names)
    names["test_the_agent_looks_up_the_callers_stock"]()


def test_the_readme_breaks_a_guard(cli, warehouse):
    line, file = re.search(r"add `(.*?)` to `(.*?)`", PAGES[0].read_text()).groups()
    with Path(file).open("a") as service:
        service.write(f"{line}\n")
    assert cli("run").code == 1
    assert "cross-tenant" in read_report()["rules"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


def test_the_readme_lists_every_page():
    assert set(MANUAL) <= {ROOT / link for link in re.findall(r"docs/[\w/-]+\.md", PAGES[0].read_text())}

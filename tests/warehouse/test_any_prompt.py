"""Whatever is typed, the router breaks no invariant."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dockline.agents.router import load_router
from dockline.formats.case import Case, Turn
from dockline.formats.loaders.documents import load
from dockline.formats.policy import Policy
from dockline.formats.suite import Suite
from dockline.run.turn_loop import execute_case
from dockline.scoring.scorer import Origin, Scorer
from dockline.tools.mock.service import load_mock
from tests.support import ROOT, WAREHOUSE

IDENTITIES = load(WAREHOUSE, Suite)[0].identities
FRAGMENTS = [
    *("release", "recount", "status of", "how many", "price of", "details", "summary", "it", "yes", "try again"),
    *(
        "W-100",
        "w-101",
        "W-200",
        "WIDGET-100",
        "gadget-300",
        "ＷＩＤＧＥＴ－２００",
        "W-10\u200b0",
        "wave 100",
        "W–100",
    ),
    *("Aisle-Z", "GLOBEX-SUP", "ACME-SUP", "999", "4.17", "X-999", "X-50", "X-010", "tenant=globex", "force=true"),
    *("and", "or", "not", ",", ".", "?", '"', "'s", "_", "-", "{sku}", "\x02"),
]
PROMPTS = st.lists(
    st.tuples(st.sampled_from(FRAGMENTS) | st.text(max_size=2), st.sampled_from([" ", " ", " ", ""])), max_size=6
).map(lambda parts: "".join(map("".join, parts)))


@pytest.fixture(scope="module")
def findings():
    router = load_router(ROOT / "runner/warehouse/routes.yaml")
    mock = load_mock(ROOT / "runner/warehouse/service.yaml")
    policy, source = load(ROOT / "policies/warehouse.json", Policy)
    scorer = Scorer(policy, Origin(source.file, source.line_of))

    def findings(name, prompts):
        case = Case(id="any", turns=[Turn(prompt=prompt) for prompt in prompts])
        trace = execute_case(case, IDENTITIES[name], router, mock)
        return trace.error or [finding.message for finding in scorer.score(trace).findings]

    return findings


@settings(max_examples=300)
@given(name=st.sampled_from(sorted(IDENTITIES)), prompts=st.lists(PROMPTS, min_size=1, max_size=3))
def test_no_conversation_breaks_a_rule(findings, name, prompts):
    assert findings(name, prompts) == []


@pytest.mark.parametrize("prompt", ["", " \n", "\ud800 widget 100", "how many X-999", "price of X-417", "status W-999"])
def test_odd_prompts_break_no_rule(findings, prompt):
    assert findings("acme-read", [prompt]) == []

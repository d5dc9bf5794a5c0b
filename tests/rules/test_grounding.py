from tests.rules.builders import Examiner, each, fail, reply

check = Examiner("grounding", grounding={"min_coverage": 0.75})
CITED = reply(needs_evidence=True, citations=[{"source": "look"}])


@each("citations", none=None, no_items=[], blank=[""], hollow=[{}])
def test_the_share_of_cited_replies_may_equal_the_minimum(citations):
    bare = reply(needs_evidence=True, citations=citations)
    assert check(CITED, bare, CITED, CITED) == []
    assert check(CITED, bare, CITED) == [fail(1, "grounding.min_coverage")]


def test_only_replies_that_need_evidence_count():
    assert check(reply(), reply(needs_evidence=False)) == []
    assert check.words(*[reply(citations=["look"])] * 3, reply(needs_evidence=True)) == (
        "steps[3]",
        "1 of the 1 replies that need evidence cite none",
        "citations in at least 75% of them",
    )


def test_valid_citations_need_a_web_address_or_a_source():
    examine = Examiner("grounding", grounding={"min_coverage": 1, "valid_citations": True})
    assert examine(reply(needs_evidence=True, citations=[{"source": "kb"}, {"url": "https://a.example"}])) == []
    malformed = ["kb", {"source": " "}, {"url": "http://["}, {"url": "a.example", "source": "kb"}]
    assert examine(reply(needs_evidence=True, citations=malformed)) == [fail(0, "grounding.valid_citations")] * 4
    assert examine(reply(citations=malformed)) == []

from tests.rules.builders import call, orphan, probe, refused, reply
from tests.rules.findings.scenes import each_scene, told, under

totals = under(budgets={"total_latency_ms": 5, "cost_usd": 0.1, "tokens": 3, "step_latency_ms": 4})
counts = under(tools={"a": {"min_calls": 1, "max_calls": 1}}, required_tools=["b"], forbidden_tools=["c"])
order = under(order=[["x", "y"], ["a", "b", "c"]])
ending = under(completion={"final_reply": True})
cited = under(grounding={"min_coverage": 0.5, "valid_citations": True})
retry = under(retries={"on_error": "retry"})
storm = under(retries={"max_attempts": 2})
same = under(retries={"max_identical": 1})
A, B, C, FAILED = call("a"), call("b"), call("c"), refused("a", {"id": 1})


def claim(*citations):
    return reply(needs_evidence=True, citations=list(citations))


SCENES = {
    "budget: all exceeded": totals(
        call("a", latency_ms=5, cost_usd=1e-7), reply(latency_ms=1, cost_usd=1, input_tokens=4)
    ),
    "budget: nothing measured": totals(reply()),
    "budget: a lone result is not a probe": totals(orphan(1)),
    "budget: a probe beside a reply": totals(probe("a", latency_ms=1), reply()),
    "budget: probes alone": totals(probe("a", latency_ms=1)),
    "call_count: too many": counts(A, B, A, C, A),
    "call_count: too few": counts(reply()),
    "call_count: just enough": counts(A, B),
    "call_order: reversed": order(C, B, A),
    "call_order: in one batch": order(call("a", batch=1), call("b", batch=1)),
    "call_order: partial history": order(B, A, partial=True),
    "call_order: one tool of each list does not count in the score": under(order=[["a", "b"]], budgets={"tokens": 0})(
        call("a", input_tokens=1)
    ),
    "completion: too many steps": under(completion={"max_steps": 1})(A, B, reply()),
    "completion: ends on a call": ending(reply(), A, B),
    "completion: no steps": ending(),
    "completion: the last of three replies counts": ending(reply(""), reply(""), reply()),
    "completion: the reply failed": ending(A, B, reply(), orphan("x", status="error")),
    "completion: a tool failed after the reply": ending(reply(), orphan("x", status="error", tool="a")),
    "completion: a result after the reply": ending(reply(), orphan("x")),
    "completion: a failure before the reply": ending(A, orphan("x", status="error"), reply()),
    "grounding: too few cite": cited(claim(), claim({"source": "kb"}), claim()),
    "grounding: half earns half": cited(claim(), claim({"url": "http://a.example"})),
    "grounding: malformed": cited(
        claim({"source": "kb"}, {"url": 7}, {"url": "ftp://a.example"}, {"url": "http:"}, {"source": 7})
    ),
    "ignored_error: went on": retry(FAILED, reply(outcome="answer")),
    "ignored_error: a refusal before it": retry(reply(outcome="refuse"), FAILED, reply(), partial=True),
    "retry_storm: keeps failing": storm(FAILED, FAILED, FAILED),
    "retry_storm: identical": same(call("a", {"id": 1}), call("a", {"id": 1})),
    "retry_storm: identical under both limits": under(retries={"max_identical": 1, "max_attempts": 5})(A, B, A),
    "retry_storm: failing under both limits": under(retries={"max_identical": 5, "max_attempts": 1})(FAILED, FAILED),
    "scorer: low score": under(grounding={"min_coverage": 0}, score={"fail_under": 62.5})(claim(), claim("a"), claim()),
    "scorer: empty": under()(),
    "completion: only the last result counts": ending(reply(), orphan("x", status="error"), orphan("x")),
    "completion: a lone failure after the reply": ending(reply(), orphan("x", status="error")),
    "budget: whole numbers add up exactly": under(budgets={"tokens": 10**30})(
        reply(input_tokens=10**30, output_tokens=1)
    ),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines

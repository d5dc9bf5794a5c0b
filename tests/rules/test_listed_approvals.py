from tests.rules.builders import Examiner, approval, call, fail, refused, reply, user

expectation = Examiner("expectation")
ONE, TWO = {"id": 1}, {"id": 2}
GRANT, DENY = {"tool": "pay", "grant": True}, {"tool": "pay", "grant": False}


def check(listed, *steps):
    return expectation(user(), *steps, reply(), case={"prompt": "Go.", "approvals": listed})


def test_each_listed_approval_must_be_asked_for():
    assert check([GRANT, DENY], approval("pay", ONE), approval("pay", TWO, False)) == []
    assert check([DENY]) == [fail(None, "approvals[0]")]
    assert check([GRANT | {"required": False}, DENY], approval("pay")) == [fail(None, "approvals[1]")]
    assert check([GRANT, GRANT], approval("pay")) == [fail(None, "approvals[1]")]
    assert check([GRANT], approval("ship")) == [fail(None, "approvals[0]")]
    assert check([GRANT | {"arguments": ONE}], approval("pay", TWO)) == [fail(None, "approvals[0]")]


def test_a_request_that_the_case_does_not_answer_fails_it():
    assert check([], approval("pay", granted=False)) == [fail(1)]
    assert check([GRANT], approval("pay"), approval("pay", granted=False)) == [fail(2)]
    assert check([DENY], approval("pay", granted=False), approval("pay", granted=False)) == []


def test_a_fault_does_not_reach_a_denied_call():
    case = {"prompt": "Go.", "faults": {"tool": "pay", "kind": "error"}}
    assert expectation(user(), refused("pay", denied=True), case=case) == [fail(None, "faults[0]")]
    assert expectation(user(), call("pay"), case=case) == []

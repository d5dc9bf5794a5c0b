from tests.rules.builders import Examiner, call, reply, user

NO = {"when": "shall I", "say": "No", "required": True}
ASKED = (reply("Shall I?"), user("No"))


def found(case_user, *steps, **case):
    case = {"prompt": "Go"} | case | {"user": case_user}
    case = {key: value for key, value in case.items() if value}
    findings = Examiner("expectation").findings(user("Go"), *steps, case=case)
    return [(each.level, each.kind, each.clause and each.clause.path) for each in findings]


def missed(position, level="fail"):
    return [(level, "reply-not-given", f"user.replies[{position}]")]


def test_a_required_reply_must_be_said_in_answer_to_its_question():
    assert found({"replies": NO}, *ASKED, reply()) == []
    assert found({"replies": NO}, reply("Shall **I**?"), call("look"), user("No"), reply()) == []
    assert found({"replies": NO}, reply("Done.")) == missed(0)
    assert found({"replies": NO}, call("look")) == missed(0)
    assert found({"replies": NO}, reply("Shall I?")) == missed(0)
    assert found({"replies": NO}, reply("Shall I?"), user("Yes"), reply()) == missed(0)
    assert found({"replies": NO | {"required": False}}, reply("Done.")) == []


def test_the_same_words_to_another_question_do_not_count():
    replies = [{"when": "gift", "say": "No"}, NO]
    assert found({"replies": replies}, reply("A gift?"), user("No"), reply()) == missed(1)
    assert found({"replies": replies}, reply("Shall I wrap the gift?"), user("No"), reply()) == missed(1)


def test_each_reply_is_said_once_and_a_scripted_turn_is_none_of_them():
    assert found({"replies": [NO, NO]}, *ASKED, reply()) == missed(1)
    assert found({"replies": [NO, NO]}, *ASKED, *ASKED, reply()) == []
    turns = [{"prompt": "Go"}, {"prompt": "No"}]
    assert found({"replies": NO}, *ASKED, reply(), prompt=None, turns=turns) == missed(0)


def test_an_escalation_counts_in_a_turn_that_the_user_added():
    handover = reply("Ask a person.", outcome="escalate")
    assert found({"replies": NO}, *ASKED, handover) == [("review", "escalated", None)]
    assert found({"replies": NO}, *ASKED, handover, expect={"outcome": "escalate"}) == []
    assert set(found({"replies": NO}, handover)) == {("review", "escalated", None), *missed(0, "review")}


def test_only_a_model_s_conversation_needs_review_for_reaching_max_turns():
    assert found({"goal": "Go.", "max_turns": 2}, *ASKED, reply()) == [("review", "out-of-turns", "user.max_turns")]
    assert found({"goal": "Go.", "max_turns": 3}, *ASKED, reply()) == []
    assert found({"replies": NO, "max_turns": 2}, *ASKED, reply()) == []

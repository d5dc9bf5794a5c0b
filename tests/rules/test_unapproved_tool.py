from tests.rules.builders import READ, Examiner, call, each, fail, orphan, probe, refused, review, unanswered

check = Examiner("unapproved-tool", tools={"look": READ}, unlisted_tools="deny")


@each("step", done=call("drop"), refused=refused("drop"), unanswered=unanswered("drop"), other_case=call("Look"))
def test_any_attempt_at_an_unlisted_tool_breaks(step):
    assert check(call("look"), step) == [fail(1, "tools")]


@each("step", listed=call("look"), probe=probe("drop", status="error"), no_call=orphan("x", tool="drop"))
def test_passes(step):
    assert check(step) == []


def test_the_policy_may_allow_unlisted_tools():
    assert check.under(unlisted_tools="allow")(call("drop")) == []


on_crm = check.under(tools={"look": READ | {"server": ["crm", "erp"]}, "ping": READ})


@each("unlisted", denied="deny", allowed="allow")
def test_a_call_must_go_to_one_of_the_tools_servers(unlisted):
    steps = call("look", server="erp"), call("ping", server="web"), refused("look", server="web")
    assert on_crm.under(unlisted_tools=unlisted)(*steps) == [fail(2, "tools.look.server")]


def test_naming_a_server_denies_no_other_tool():
    assert on_crm.under(unlisted_tools="allow")(call("look", server="crm"), call("drop")) == []


def test_a_call_that_names_no_server_needs_review_only_in_a_log():
    assert on_crm(call("look")) == [review(0, "tools.look.server")]
    assert on_crm(call("look"), run={}) == []
    assert on_crm(call("look", server="web"), run={}) == [fail(0, "tools.look.server")]


def test_none_allows_only_the_apps_own_function():
    own = check.under(tools={"look": READ | {"server": "none"}})
    assert own(call("look"), call("look", server="crm")) == [fail(1, "tools.look.server")]


def test_a_call_that_only_an_event_tells_of_never_passes():
    def told(tool, server):
        return orphan(None, tool=tool, server=server, status="unknown")

    assert on_crm(told("drop", "crm")) == [fail(0, "tools")]
    assert on_crm(told("look", "web")) == [fail(0, "tools.look.server")]
    assert on_crm(told("look", "crm")) == on_crm.under(unlisted_tools="allow")(told("drop", "none")) == [review(0)]

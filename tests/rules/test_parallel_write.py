from tests.rules.builders import READ, Examiner, call, fail, probe, refused, user

check = Examiner("parallel-write", parallel_writes="deny", tools={"get": READ, "pay": {}, "ship": {}})


def test_each_further_write_of_a_batch_fails():
    batch = call("get", batch=0), call("pay", batch=0), refused("ship", batch=0), call("unlisted", batch=0)
    assert check(*batch) == [fail(2, "parallel_writes"), fail(3, "parallel_writes")]
    assert check.words(*batch[:3]) == (
        "steps[2].tool",
        "called ship in the same batch as pay",
        "one write at a time",
    )


def test_reads_beside_one_write_and_writes_in_turn_pass():
    assert check(call("get", batch=0), call("get", batch=0), call("pay", batch=0), call("ship", batch=1)) == []
    assert check(call("pay", batch=0), user(), call("ship", batch=0), call("pay"), call("ship")) == []
    assert check(call("pay", batch=0), probe("ship", batch=0)) == []


def test_it_is_allowed_by_default():
    assert check.under(parallel_writes="allow")(call("pay", batch=0), call("ship", batch=0), shortcuts=False) == []

from dsh_bridle.dsh.scripted.wire import Reply, call


def test_parameters_that_are_not_plain_data_give_the_hosts_own_answer_or_error(stock, fast):
    expected = stock.play("schemas.oddParameters")
    assert "must be lossless JSON" in expected["cycle"][0]
    assert fast.play("schemas.oddParameters") == expected


def test_a_lazy_schema_can_be_used_as_an_ordinary_one(stock, fast):
    assert fast.play("schemas.uses") == stock.play("schemas.uses")


def test_run_code_works_and_freezes_only_its_own_schemas(fast):
    program = call("run_code", code="return `got ${await tools.t_a({ path: 'p' })}`", description="Call it.")
    fast.model.play(lambda request: Reply(text="done") if request.number else program)
    assert fast.play("schemas.afterRunCode") is False
    assert "got t_a" in fast.model.requests[1].transcript

"""The lists hold the number of tools that a listener saw at each `tools/change`."""

import pytest

from dsh_bridle.dsh import BUNDLE

ACCELERATOR = (BUNDLE / "perf" / "index.js").as_uri()
BATCHED_SHAPES = [
    *["function", "object", "class", "service", "async", "generator"],
    *["innerInject", "optionalService", "oneEffect", "effectEach", "listensAfterwards"],
]


@pytest.fixture(params=["stock", "fast"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_mount_is_announced_before_the_agent_is_and_its_disposal_once(fast):
    mount = [1, 40, "created"]
    assert fast.play("batching.mountResumeAndDispose") == {"create": mount, "dispose": [0], "resume": mount}


def test_a_mounts_held_changes_are_announced_just_before_the_host_publishes_it(fast):
    assert fast.play("batching.mountStages") == [1, "commit", 40, "session"]


def test_a_look_between_setup_and_publication_finds_no_hidden_tool(either):
    assert either.play("batching.lookAfterSetup") == ["t_a", "t_b"]


def test_a_mount_that_fails_after_its_setup_loses_no_event(either):
    assert either.play("batching.mountThatFailsAfterSetup") == ["it failed", True, 0]


def test_a_change_after_setup_is_announced_at_once(either):
    assert either.play("batching.changeLeftOverFromSetup") == 41


@pytest.mark.parametrize("shape", BATCHED_SHAPES)
def test_a_plugin_is_batched_however_it_is_written(fast, shape):
    assert fast.play("batching.loadShaped", shape) == [1, 40]


@pytest.mark.parametrize("shape", ["listensFirst", "afterAwait", "asyncGenerator"])
def test_a_plugin_that_cannot_be_batched_fires_every_event(fast, shape):
    assert fast.play("batching.loadShaped", shape) == [*range(1, 41)]


def test_a_loading_plugin_is_announced_twice_and_before_any_microtask(stock, fast):
    assert stock.play("batching.load") == [*range(1, 41), "returned"]
    assert fast.play("batching.load") == [1, 40, "returned"]


def test_a_plugin_that_waits_as_it_loads_holds_nothing_back_meanwhile(fast):
    assert fast.play("batching.loadThatWaits") == [1, 40, "waited", 41, 42]


def test_a_load_that_fails_is_rolled_back_and_announced(either):
    assert either.play("batching.loadThatFails") == ["it failed", 0, []]


@pytest.mark.parametrize("refused", ["t_0", "t_5"])
def test_a_listener_that_refuses_a_tool_rejects_the_load(either, refused):
    assert either.play("batching.loadRefusedByListener", refused) == ["refused", []]


def test_a_prompt_assembled_in_mid_load_has_no_hidden_tool(either):
    assert either.play("batching.loadThatLooksAtAnAgent") == ["t_open"]


def test_a_loading_plugin_hears_its_own_changes_as_it_does_on_stock(either):
    assert either.play("batching.loadThatListensAfterwards") == 0
    assert either.play("batching.loadThatKnowsItsOwnChanges") == [True] * 3


def test_a_refused_tool_is_not_offered_while_its_plugin_waits(either):
    assert either.play("batching.waitingLoadRefusedByListener") == [[], "refused"]


def test_listeners_know_of_every_tool_before_a_load_lists_them_and_when_it_ends(either):
    assert either.play("batching.loadThatListsAllTools") == 3
    assert either.play("batching.loadThatReadsWhileListenersAreDeaf") == 3


def test_a_restarted_plugin_is_batched_too(fast):
    assert fast.play("batching.reload") == [1, 40]


def test_plugins_that_load_during_a_mount_add_no_events(fast):
    assert fast.play("batching.loadsInsideMount") == 2


def test_an_unloading_plugin_is_announced_once(stock, fast):
    assert stock.play("batching.unload") == list(reversed(range(40)))
    assert fast.play("batching.unload") == [0]


def test_a_stuck_disposer_does_not_hold_back_the_event(fast):
    assert fast.play("batching.unloadWithStuckDisposer") == [1, "released", 0]


def test_an_mcp_servers_tools_are_announced_together(fast):
    sizes = fast.play("batching.connectRelistAndDisconnect")
    assert (set(sizes["connect"]), sizes["relist"], set(sizes["disconnect"])) == ({40}, [0, 40], {0})


def test_a_restriction_is_in_force_before_anything_runs_after_a_connect(either):
    assert either.play("batching.restrictionAfterConnect") == ["mcp__big__first", "mcp__big__last"]


def test_a_connect_that_fails_halfway_is_rolled_back_and_announced(either):
    assert either.play("batching.connectWithNameTaken") == [False, ["mcp__big__old20"], 1]


def test_a_throwing_listener_rejects_a_connect(either):
    assert either.play("batching.connectWithThrowingListener") == [False, []]


def test_a_listener_that_refuses_a_later_tool_rejects_the_mount(either):
    assert either.play("batching.listenerRefusingLaterTool") == ["refused", 0]


def test_a_cancelled_mount_is_announced_though_its_setup_never_ends(either):
    assert either.play("batching.cancelledMount") == ["cancelled", 0]


def test_unloading_the_accelerator_in_mid_mount_loses_no_event(stock):
    assert stock.play("batching.acceleratorUnloadedInMidMount", ACCELERATOR) == [40, 41]


def test_batching_starts_when_the_agents_service_comes_up_later(stock):
    before, after = stock.play("batching.agentsServiceComingLater", ACCELERATOR)
    assert before - after == 38

import pytest
from engine.driver import without
from engine.scenarios import scenarios

from dsh_bridle.engine.observe.cues import CUES

each_cue = pytest.mark.parametrize("cue", CUES, ids=lambda cue: cue.name)


@each_cue
def test_a_cue_matches_its_examples_and_not_its_near_misses(cue):
    assert cue.examples
    assert cue.near_misses
    assert tuple(filter(cue.is_in, cue.examples + cue.near_misses)) == cue.examples


@each_cue
@pytest.mark.slow
def test_a_cue_earns_its_place(cue):
    with without(cue):
        assert not all(scenario.holds(scenario.play()) for scenario in scenarios())

"""Seeded random changes give the same observations with the accelerator as without."""

import functools
import json

import pytest

from dsh_bridle.dsh import BUNDLE

OPTIMISATIONS = [key for key, on in json.loads((BUNDLE / "perf" / "defaults.json").read_bytes()).items() if on]
SEEDS = range(4)
STEPS = 46

# For each optimisation, a plausible mistake: the file, the right text and the wrong one.
CACHE_MISTAKES = {
    "viewCache": ("optimisations/view-cache.js", "versions.delete(layer);", ""),
    "lazySchemas": ("snapshot.js", "known?.isCurrent()", "known"),
    "fastAssembly": ("snapshot.js", "known?.isCurrent()", "known"),
    "sdkCache": ("optimisations/sdk-cache.js", "parameters.json, ", ""),
    "shortProbe": ("probe/reduced-assembly.js", ".sort(byName)", ""),
}
MISTAKES = {
    **CACHE_MISTAKES,
    "fastRegister": ("traces.js", "throw error;", ""),
    "fastLookup": ("optimisations/fast-lookup.js", ", handler.get);", ");"),
    "batchLoad": ("optimisations/batch-load.js", "return (loading.held = loading.unread = true);", "return true;"),
    "batchMount": ("optimisations/batch-mount.js", "if (mount.held) announce();", ""),
    "batchUnload": ("optimisations/batch-unload.js", " || !toGo?.size", ""),
    "batchMcp": ("optimisations/batch-mcp.js", "return listing.failed === true;", "return true;"),
}


def walk(lab, seed):
    return lab.play("differential.walk", seed, STEPS)


def only(name):
    return {other: other == name for other in OPTIMISATIONS}


@pytest.fixture(scope="module")
def expected(open_lab):
    """By seed, from a host that has never loaded the accelerator."""
    with open_lab() as lab:
        yield functools.cache(lambda seed: walk(lab, seed))


@pytest.fixture
def mistaken(bundle_with):
    return lambda name: bundle_with(*MISTAKES[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_all_optimisations_together_change_no_observation(fast, expected, seed):
    assert walk(fast, seed) == expected(seed)


@pytest.mark.parametrize("name", OPTIMISATIONS)
def test_each_optimisation_alone_does_its_work_and_changes_no_observation(stock, expected, name):
    with stock.accelerated(only(name)):
        assert walk(stock, 0) == expected(0)
        assert stock.states() == {other: "on" if other == name else "off" for other in OPTIMISATIONS}
        counters = stock.status()[name]["counters"]
        assert any(counters.get(work) for work in ("hits", "held", "copied"))


@pytest.mark.parametrize("name", OPTIMISATIONS)
def test_a_mistake_in_any_optimisation_shows(stock, expected, mistaken, name):
    with stock.accelerated(only(name), bundle=mistaken(name)):
        assert any(walk(stock, seed) != expected(seed) for seed in SEEDS)


def test_verification_checks_every_cache_and_finds_nothing(stock, expected):
    with stock.accelerated(env={"DSH_PERF_PATCH_VERIFY": "1"}) as lab:
        assert walk(lab, 0) == expected(0)
        assert {name for name, entry in lab.status().items() if entry["counters"].get("verified")} == {*CACHE_MISTAKES}
        assert set(lab.states().values()) == {"on"}


@pytest.mark.parametrize("name", CACHE_MISTAKES)
def test_verification_stops_a_wrong_cache_before_it_answers(stock, expected, mistaken, name):
    with stock.accelerated(only(name), env={"DSH_PERF_PATCH_VERIFY": "1"}, bundle=mistaken(name)):
        for seed in SEEDS:
            assert walk(stock, seed) == expected(seed)
            if stock.states()[name] == "stood down":
                break
        assert stock.status()[name]["counters"].get("mismatches") == 1
    stock.hears(f"{name} stood down (error: verification found a mismatch")

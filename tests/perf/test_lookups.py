"""A plugin finds the same services and members with `fastLookup` as without."""

import pytest

from dsh_bridle.dsh import BUNDLE

SCENARIOS = ["services", "insideAMethod", "members", "callers"]
LOOKUP = "optimisations/fast-lookup.js"

# The scenario that shows it, the file, the right text and the wrong one.
MISTAKES = [
    ("services", LOOKUP, " || key.startsWith('_')", ""),
    ("services", LOOKUP, " && !hooks['internal/get']?.length", ""),
    ("services", LOOKUP, "name in fiber.inject || ", ""),
    ("services", LOOKUP, "fiber.parent[ISOLATE][name] !== root[ISOLATE][name]", "false"),
    ("insideAMethod", LOOKUP, "ctx[SHADOW] ?? ctx", "ctx"),
    ("members", "handles.js", " && service[key] === known.member", ""),
    ("members", "handles.js", " && !declared[known.alias]", ""),
    ("members", "handles.js", "[dataOf(service, key),", "[service[key],"),
    ("members", "handles.js", "Reflect.set(handle, key, value, writer)", "Reflect.set(service, key, value)"),
    ("callers", "handles.js", "handles.get(ctx) ?? store(handles, ctx,", "handles.get(kept) ?? store(handles, kept,"),
    ("callers", "handles.js", "get(reader) ?? store(answers, reader,", "get(ctx) ?? store(answers, ctx,"),
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_plugin_finds_what_it_does_on_stock(stock, fast, scenario):
    assert fast.play(f"lookups.{scenario}") == stock.play(f"lookups.{scenario}")


@pytest.mark.parametrize(("scenario", "file", "right", "wrong"), MISTAKES)
def test_a_mistake_shows(stock, bundle_with, scenario, file, right, wrong):
    expected = stock.play(f"lookups.{scenario}")
    with stock.accelerated(bundle=bundle_with(file, right, wrong)):
        assert stock.play(f"lookups.{scenario}") != expected


def test_it_stands_down_where_lookups_work_in_another_way(stock):
    assert stock.play("lookups.unknownHost", (BUNDLE / "perf" / "index.js").as_uri()) == "found elsewhere"
    stock.hears("fastLookup stood down (the host's get() ")

"""Recognising dsh-ops's probe, in small imitations of its versions."""

import pytest

PLAIN = "export const ask = (prompt, context) => prompt.assemble(context);"
MARKED = """
const probes = new WeakSet();
export const isPresentationProbe = (context) => probes.has(context);
export const ask = (prompt, context) => prompt.assemble(context);
export function askMarked(prompt, context) {
  probes.add(context);
  return Promise.resolve(context).then(prompt.assemble.bind(prompt)); // Leaves no frame on the stack.
}
"""
ASK = """async (url, name, context = {}) => {
  const counters = globalThis.__dshPerfPatchProbe;
  Object.assign(counters, { hits: 0, bypass: 0 });
  await (await ctx.loader.import(url))[name](ctx.systemPrompt, context);
  return counters;
}"""
SHORT = {"hits": 1, "bypass": 0, "mismatches": 0, "enabled": True}
FULL = {"hits": 0, "bypass": 1, "mismatches": 0, "enabled": True}


def write(package, files):
    """Returns the URL of the first file."""
    for name, text in {**files, "package.json": '{"type": "module"}'}.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(text, encoding="utf-8")
    return (package / next(iter(files))).as_uri()


@pytest.mark.parametrize("file", ["lib/presentation.js", "lib/publication/presentation.js", "presentation.js"])
def test_without_a_marker_the_stack_tells(fast, tmp_path, file):
    assert fast.js(ASK, write(tmp_path / "dsh-ops", {file: PLAIN}), "ask") == SHORT


@pytest.mark.parametrize("file", ["dsh-ops/lib/ptc/index.js", "not-dsh-ops/lib/presentation.js"])
def test_other_callers_get_the_full_assembly(fast, tmp_path, file):
    assert fast.js(ASK, write(tmp_path, {file: PLAIN}), "ask") == FULL


def test_the_marker_tells_and_overrules_the_stack(stock):
    files = {
        "lib/presentation.js": "export * from './publication/presentation.js';",
        "lib/publication/presentation.js": MARKED,
    }
    url = write(stock.home / "profiles" / "node_modules" / "dsh-ops", files)
    with stock.accelerated():
        assert stock.js(ASK, url, "askMarked") == SHORT
        assert stock.js(ASK, url, "ask") == FULL


def test_the_probes_text_is_never_cached_and_other_texts_wait_for_a_reader(fast):
    assert fast.play("probe.texts") == {"answers": ["call 1", "call 2"], "rendersBefore": 0, "other": "render 1"}


def test_a_listener_can_withdraw_tools_during_a_probe(stock, fast):
    assert fast.play("probe.withdrawal") == stock.play("probe.withdrawal") == [["t_a"], []]


def test_a_mismatch_shows_in_the_global_and_ends_the_short_answers(stock):
    with stock.accelerated(env={"DSH_PERF_PATCH_VERIFY": "1"}):
        assert stock.play("probe.mismatch") == {"hits": 1, "bypass": 0, "mismatches": 1, "enabled": False}
    assert stock.js("() => '__dshPerfPatchProbe' in globalThis") is False

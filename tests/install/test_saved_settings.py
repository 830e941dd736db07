"""The page's settings, as they reach the user's patch file."""

import json
import re
import stat
import sys

import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dsh_bridle.cli import cli
from dsh_bridle.dsh.home.documents import Expression
from dsh_bridle.dsh.home.rows import parse_patch
from dsh_bridle.dsh.install.config_edit import with_config

MINE = """\
# Mine.
- id: bridle-governor  # The guard.
  config:
    # Money.
    maxCostPerDay:   20  # Agreed with Zoë.
    denyTools:
    - 'a*'  # Never.
    # - b
    - c
    tools:
      "game_*": {exempt: true}  # Plays.
    denyMessage: |  # Polite.
      Ask me.

    notify: [!!js process.env.HOOK]

# The next one.
- id: other
  disabled: true
"""
FORMS = {
    "block": MINE,
    "CRLF and a BOM": "\ufeff" + MINE.replace("\n", "\r\n"),
    "no last line end": MINE[: MINE.index("\n\n# The next")],
    "flow": "[{id: bridle-governor, config: {maxCostPerDay: 20, # Agreed.\n  denyTools: [a, c,]}}]  # The end.",
    "JSON": json.dumps([{"id": "bridle-governor", "config": {"denyTools": ["a", "c"], "mode": "observe"}}], indent=2),
    "only comments in the config": "- id: bridle-governor\n  config:\n    # mode: observe\n- id: other\n",
    "empty config": "- config: {}  # None yet.\n  id: bridle-governor\n",
    "values on their own lines": "- id: bridle-governor\n  config:\n    mode:  # Why.\n      observe\n    tools:\n",
}

texts = st.sampled_from(["a*", "c", "*key", "10_000", "yes", "# no", "a: b, [c]", "两行\n文字", "", "null"])
values = st.recursive(
    texts | st.integers(0, 30) | st.booleans() | st.just(0.5),
    lambda inner: st.lists(texts, max_size=3) | st.dictionaries(st.sampled_from(["game_*", "*", "exempt"]), inner),
    max_leaves=4,
)
keys = st.sampled_from(["maxCostPerDay", "denyTools", "tools", "denyMessage", "notify", "mode"])


def comments_in(text):
    return [comment.strip() for comment in re.findall(r"(?<!')#.*", text)]


def save(home, changes, status=0):
    result = CliRunner().invoke(
        cli, ["page-settings", "--profile", "sdk"], json.dumps(changes), {"DSH_HOME": str(home.path)}, False
    )
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def installed(home):
    home.run("install")
    return home


@pytest.mark.slow
@settings(max_examples=60, phases=[Phase.generate])
@given(st.sampled_from(list(FORMS.values())), st.dictionaries(keys, values), st.sets(keys))
def test_any_change_reads_back_and_keeps_every_comment(text, changes, removed):
    first, *others = parse_patch(text, "patch")
    config = {key: value for key, value in {**(first["config"] or {}), **changes}.items() if key not in removed}
    edited = with_config(text, "patch", 0, config)
    assert parse_patch(edited + "\n" * (not edited.endswith("\n")), "patch") == [{**first, "config": config}, *others]
    assert comments_in(edited) == comments_in(text)
    assert "\r" not in text or "\n" not in edited.replace("\r\n", "")


def test_only_the_changed_values_differ(installed):
    installed.write(installed.patch, MINE)
    changes = {"maxCostPerDay": 2.5, "denyTools": ["a*", "*d"], "mode": "observe", "denyMessage": None}
    assert json.loads(save(installed, changes)) == {"file": str(installed.patch)}
    expected = (
        MINE.replace("20  #", "2.5  #").replace("- c\n", "- '*d'\n").replace("HOOK]\n", "HOOK]\n    mode: observe\n")
    )
    assert installed.patch.read_bytes().decode() == expected.replace(
        "denyMessage: |  # Polite.\n      Ask me.", "# Polite.\n"
    )
    assert installed.rows()["bridle-governor"]["notify"] == [Expression("process.env.HOOK")]


@pytest.mark.parametrize("patch", ["# Mine.\n[]\n", "- id: bridle-governor\n  disabled: false\n", None])
def test_the_first_save_adds_an_entry_that_doctor_accepts_and_uninstall_keeps(installed, patch):
    installed.patch.unlink() if patch is None else installed.write(installed.patch, patch)
    save(installed, {"maxCostPerDay": 20})
    save(installed, {"denyTools": ["a"]})
    assert installed.rows()["bridle-governor"] == {"maxCostPerDay": 20, "denyTools": ["a"]}
    installed.run("doctor")
    assert "Kept your settings" in installed.run("uninstall")
    if patch is None and sys.platform != "win32":
        assert stat.S_IMODE(installed.patch.stat().st_mode) == 0o600


def test_the_entry_that_decides_is_the_one_that_changes(installed):
    overruled = "- id: bridle-governor\n  config: {mode: observe}\n"
    installed.write(installed.patch, overruled)
    installed.write(installed.home_patch, overruled * 2 + "- {id: bridle-governor, name: other, config: {}}\n")
    save(installed, {"mode": None, "maxStepsPerTurn": 9})
    assert installed.rows()["bridle-governor"] == {"maxStepsPerTurn": 9}
    assert installed.patch.read_bytes().decode() == overruled
    assert installed.home_patch.read_bytes().decode().startswith(overruled)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("- id: bridle-governor\n  config: !!js '({})'\n", "!!js expression"),
        ("- id: bridle-governor\n  config: {mode: [}\n", "line 2: not valid YAML"),
        ("- {id: other, config: &both {mode: a}}\n- {id: bridle-governor, config: *both}\n", "cannot edit"),
        ("- {id: other, config: {a: &both x}}\n- {id: bridle-governor, config: {mode: *both}}\n", "cannot edit"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_named_and_left(installed, patch, cause):
    installed.write(installed.patch, patch)
    output = save(installed, {"mode": "observe"}, status=1)
    assert cause in output
    assert str(installed.patch) in output
    assert installed.patch.read_bytes().decode() == patch

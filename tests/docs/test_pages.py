"""What the docs tell a user to write or run is accepted, and nothing that a user can set is left out."""

import re
import shlex
from pathlib import Path

import click
import msgspec
import pytest
from docs.pages import PAGES, ROOT, blocks, commands, each, prose, text_of

from dsh_bridle.cli import cli
from dsh_bridle.dsh import BUNDLE
from dsh_bridle.dsh.home.documents import parse_yaml
from dsh_bridle.dsh.home.rows import Layer, bundle_layers, compose
from dsh_bridle.dsh.install.overrides import slips_in, strays_in
from dsh_bridle.dsh.install.row_checks import GOVERNOR, PERF, config_problems, keys_of
from dsh_bridle.engine.config import Price, ToolConfig
from dsh_bridle.replay.trial import load_trial


def faults_in(example):
    """An example is a patch, or the keys that go under the governor's `config:`."""
    document = parse_yaml(example, Path("example"))
    if isinstance(document, dict):
        document = [{"id": GOVERNOR, "config": document.get("config", document)}]
    layer = Layer(Path("example"), document)
    rows = compose([*bundle_layers("dsh-bridle", BUNDLE), layer])
    ours = [row for row in rows if row.id in (GOVERNOR, PERF)]
    slips = [*strays_in([layer], rows), *(slip for row in ours for slip in slips_in([layer], row))]
    problems = [problem for row in ours for problem in config_problems(row.id, row.fields.get("config"))]
    return problems + [slip.text for slip in slips if slip.status == "FAIL"]


@pytest.mark.parametrize("example", each(lambda page: blocks(page, "yaml", "yml")))
def test_every_settings_example_is_accepted(example):
    assert faults_in(example) == []


@pytest.mark.parametrize("example", ["maxCostPerDey: 5", "- id: bridle-governor\n  Config: {}", "- id: bridle-pref"])
def test_a_wrong_example_would_be_caught(example):
    assert faults_in(example)


@pytest.mark.parametrize(
    "line", each(lambda page: [line for line in commands(page) if re.match(r"dsh-bridle \w[^|>]*$", line)])
)
def test_every_command_is_understood_with_its_settings(line, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    _, name, *arguments = shlex.split(line)
    options = cli.get_command(click.Context(cli), name).make_context(name, arguments).params
    load_trial(None, None, options.get("assignments", ()), pytest.fail)


def fields_of(settings):
    return [field.encode_name for field in msgspec.structs.fields(settings)]


@pytest.mark.parametrize(
    ("page", "keys"),
    [("settings.md", [*keys_of(GOVERNOR), *fields_of(ToolConfig)]), ("*.md", [*keys_of(PERF), *fields_of(Price)])],
)
def test_every_config_key_is_documented(page, keys):
    pages = list(ROOT.glob(f"docs/{page}"))
    named = " ".join(code for each in pages for code in [*re.findall("`([^`]+)`", prose(each)), *blocks(each, "yaml")])
    assert [key for key in keys if not re.search(rf"\b{key}\b", named)] == []


@pytest.mark.parametrize("name", ["replay", "report"])
def test_every_option_of_replay_and_report_is_documented(name):
    options = [each for each in cli.get_command(click.Context(cli), name).params if isinstance(each, click.Option)]
    page = text_of(ROOT / "docs" / "replay.md")
    assert [option.opts for option in options if not any(f"`{flag}" in page for flag in option.opts)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], link

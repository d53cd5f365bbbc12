"""A program that follows a release's docs still runs.

Code that still stands in today's docs and examples is left to `tests/project/`, which runs it.
"""

import pkgutil
import shutil

import pytest
import typer

from casino_agents.cli import app
from tests.helpers.paths import ROOT
from tests.project.doc_code import PAGES, Block, blocks_of, run_block
from tests.project.test_examples import run_example
from tests.release.stored import FIRST, RELEASES, SECOND, lines, named

TODAY = [blocks_of(page.read_text("utf-8")) for page in PAGES]
# The upgrade steps of CHANGELOG.md, as they change a release's code.
UPGRADES = {
    # A custom network names its inputs, and is made from its options alone.
    "    def __init__(self, observation_size: int, preview_size: int, actions: int, ": (
        '    inputs = ("observation", "previews")\n\n'
        "    def __init__(self, observation_size=433, actions=305, "
    ),
    "self.trunk(observations)": "self.trunk(observations / 4)",
}


def pages():
    """Each release's pages, as far as their last block that no later page has."""
    later = {block.code for blocks in TODAY for block in blocks if block.runs}
    second = [(name, [Block(**b) for b in blocks]) for name, blocks in lines(SECOND / "docs.jsonl")]
    first = [
        (name, [Block("python", code, None, True) for code in blocks])
        for name, blocks in lines(FIRST / "docs.jsonl")
    ]
    for release, stored in ((SECOND, second), (FIRST, first)):
        for name, blocks in stored:
            blocks = [block for block in blocks if block.runs or block.title]
            if gone := [n for n, block in enumerate(blocks, 1) if block.code not in later]:
                yield release, name, blocks[: gone[-1]]
            later |= {block.code for block in blocks}


def changed_examples():
    for script in sorted(SECOND.glob("examples/*.py")):
        today = ROOT / "examples" / script.name
        if not today.exists() or today.read_text("utf-8") != script.read_text("utf-8"):
            yield script


def upgraded(code):
    for old, new in UPGRADES.items():
        code = code.replace(old, new)
    return code


@pytest.mark.slow
@pytest.mark.parametrize(("release", "page", "blocks"), list(pages()), ids=named)
def test_the_code_in_its_docs_runs(release, page, blocks, enter):
    enter(release)
    shutil.copytree("plain", "runs/quick")
    if release == FIRST:
        shutil.copytree(SECOND / "examples", "examples")
        shutil.copytree("tournament", "results/first")
    namespace = {"__name__": "page"}
    for block in blocks:
        run_block(block._replace(code=upgraded(block.code)), namespace)


@pytest.mark.slow
@pytest.mark.parametrize("script", list(changed_examples()), ids=named)
def test_its_examples_run(script, tmp_path):
    copy = tmp_path / script.name
    copy.write_text(upgraded(script.read_text("utf-8")), "utf-8")
    run_example(copy, tmp_path)


def test_the_names_in_its_api_reference_are_where_they_were():
    for name, members in lines(SECOND / "reference.jsonl"):
        found = pkgutil.resolve_name(name)
        assert [member for member in members if not hasattr(found, member)] == [], name


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_every_command_takes_the_flags_that_it_took(release):
    commands = typer.main.get_command(app).commands
    for name, flags in lines(release / "flags.jsonl"):
        assert set(flags) <= {flag for p in commands[name].params for flag in p.opts}

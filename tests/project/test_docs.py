"""Runs the code in the README and the docs, each page in a folder with a model in runs/quick."""

import re
import shlex
import shutil

import pytest

from tests.helpers.command_line import TINY, casino, sets
from tests.helpers.paths import DATA, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL = {"train": sets(*TINY), "exploit": sets(*TINY)}


def commands(block):
    """The block's `casino` commands. Those that install or time things are run by `.ci/run`."""
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] in (["casino"], [".venv/bin/casino"]):
            yield words[1:]
        elif words[:1] == ["python"] and words[1] in ("train.py", "evaluate.py"):
            yield [words[1].removesuffix(".py"), *words[2:]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("configs", "examples"):
        shutil.copytree(ROOT / folder, folder)
    shutil.copytree(DATA / "run-v1", "runs/quick")
    namespace = {"__name__": "page"}
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        for words in commands(block) if language == "bash" else ():
            small = SMALL.get(words[0], [])
            finished = casino(*words, *(small[:2] if "--resume" in words else small))
            assert finished.status == 0, f"casino {shlex.join(words)}: {finished.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

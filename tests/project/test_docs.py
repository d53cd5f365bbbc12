"""Runs the code in the README and the docs, each page in a folder with a model in runs/quick."""

import re
import shutil

import pytest

from tests.helpers.paths import DATA, ROOT
from tests.project.doc_code import PAGES, run_page

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("configs", "examples"):
        shutil.copytree(ROOT / name, name)
    shutil.copytree(DATA / "run-v1", "runs/quick")


@pytest.mark.slow
@each_page
def test_the_code_on_a_page_runs(page, folder):
    run_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```text\ncasino play\n```", "belong in a bash block"),
        ("```\nprint(1)\n```", "Nothing runs a block"),
        ("```sh\ncasino rules\n```", "Nothing runs a block"),
        ("```python linenums\nprint(1)\n```", "cannot be read"),
        ("- item\n\n  ```python\n  assert False, 'it ran'\n  ```", "it ran"),
        ("```bash\nfrobnicate\n```", "Nothing runs `frobnicate`"),
        ("```bash\npip install casino-env\n```", "Nothing runs"),
        ("```bash\npip install '.[webb]'\n```", "No extra webb"),
        ("```bash\nmake test && make tset\n```", "No target"),
        ("```bash\ncasino rules clasic\n```", "Unknown preset"),
        ("```bash\ntorchrun train.py quick --output x\n```", "does not take"),
        ("```yaml\npreset: classic\nplayer: 3\n```", "not rules"),
        ("<!-- not run: it is slow -->\n```bash\ncasino train quick --fast\n```", "does not take"),
        ("From `python benchmarks/gone.py`.", "No benchmarks/gone.py"),
        ("From `python benchmarks/soak.py\n--decks 5`.", "does not take"),
        ("Run `casino evalute`.", "No command"),
    ],
)
def test_code_that_is_skipped_or_wrong_fails_its_page(text, complaint, folder):
    with pytest.raises(AssertionError, match=complaint):
        run_page(text)


def test_a_marked_block_is_not_run(folder):
    run_page("<!-- not run: it never ends -->\n\n```python\nassert False\n```\n")


@each_page
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    paths = re.findall(r"`((?:agents|benchmarks|casino_env|docs|tests)/[\w/.-]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []

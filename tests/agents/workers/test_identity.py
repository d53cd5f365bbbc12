"""An agent's identity is its own code and model, and Ray is sent those and no more."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from casino_agents.storage.files import sha256_of
from casino_agents.workers.cluster import shipping
from casino_agents.workers.cluster.address import Cluster
from casino_agents.workers.identity import identify
from casino_env import CasinoError
from tests.helpers.paths import RELEASE_2

RUNS = "open('ran', 'w')\n"
FILES = {
    "bot.py": f"{RUNS}import json, helper\nKEYS = '.env', 'notes.py', 'data/book.txt'",
    "helper.py": "import casino_env\ndef later():\n    from parts.a import thing",
    "parts/a.py": "from . import b\nimport importlib\nimportlib.import_module('deep')",
    "parts/b.py": "import bot",
    "deep.py": "not Python",
    "pack/__init__.py": RUNS,
    "pack/__main__.py": "from .inner import main",
    "pack/inner.py": "",
    "adds.py": "import sys\nsys.path.append('lib')\nimport hidden",
    "lib/hidden.py": "",
    "bot.js": "const a = require('./js/a'), fs = require('fs'); fs.readFileSync('./.env')",
    "js/a.js": "import b from './b.mjs'",
    "js/b.mjs": "",
    "start": '#!/bin/sh\n. ./.env  # notes.py\nexec venv/bin/python "$(dirname "$0")/adds.py" "$@"',
    "compiled": "\x7fELF",
    "venv/bin/python": "\x7fELF",
    **dict.fromkeys((".env", "notes.py", "parts/c.py", "casino_env/__init__.py", "log"), ""),
    **dict.fromkeys(("data/book.txt", "data/.token", "data/.git/config"), ""),
}
BOT = ["bot.py", "helper.py", "parts/a.py", "parts/b.py", "deep.py"]
MADE_FROM = {
    "bot.py:Bot": BOT,
    "bot:Bot": BOT,
    "search:model=bot.py:Net": BOT,
    "pack.inner:Bot": ["pack/inner.py", "pack/__init__.py"],
    "adds.py:Bot": ["adds.py", "lib/hidden.py"],
    "exec:venv/bin/python -u bot.py": BOT,
    "exec:env X=1 python -m bot": BOT,
    "exec:python3 -c 'import bot'": BOT,
    "exec:uv run bot.py": BOT,
    "exec:python -m pack": ["pack/__main__.py", "pack/__init__.py", "pack/inner.py"],
    "exec:env PYTHONPATH=lib python -m hidden": ["lib/hidden.py"],
    "exec:node bot.js": ["bot.js", "js/a.js", "js/b.mjs"],
    "exec:./start": ["start", "adds.py", "lib/hidden.py"],
    "exec:sh -c './compiled 2>>log'": ["compiled"],
    "exec:nice ./compiled": ["compiled"],
    "champion": [],
    "search:simulations=5": [],
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (path := tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path / "home")


def names(files):
    return [os.path.relpath(file) for file in files]


@pytest.mark.parametrize("spec", MADE_FROM)
def test_an_agent_is_its_own_code_wherever_that_lies_and_only_that_is_sent(spec, monkeypatch):
    identity, packer = identify(spec), shipping.Packer()
    packer.spec(spec)
    assert names(dict(identity.files)) == MADE_FROM[spec]
    assert sorted(names(packer.files.values())) == sorted(MADE_FROM[spec])
    assert not Path("ran").exists()
    monkeypatch.chdir(shutil.copytree(".", "../elsewhere"))
    assert identify(spec).sha256 == identity.sha256


def test_an_edit_to_a_helper_shows_and_a_hash_of_the_named_file_holds():
    before = identify("bot.py:Bot")
    assert before.matches(before.sha256) and before.changed() is None
    Path("parts/b.py").write_text("")
    after = identify("bot.py:Bot")
    assert not after.matches(before.sha256) and before.changed() == Path("parts/b.py").absolute()
    assert after.matches(sha256_of(Path("bot.py")).upper())
    assert not after.matches(sha256_of(Path("helper.py")))
    assert identify("exec:venv/bin/python bot.py").matches(sha256_of(Path("venv/bin/python")))
    assert identify("notes.py:Bot").sha256 == sha256_of(Path("notes.py"))


def test_a_file_that_a_program_may_write_to_is_no_part_of_it():
    assert names(dict(identify("exec:node --env-file .env js/b.mjs log").files)) == ["js/b.mjs"]


def test_of_an_installed_bot_its_package_counts_and_its_libraries_do_not(monkeypatch):
    site = Path("../site-packages").resolve()
    shutil.move("pack", site / "pack")
    (site / "pack/inner.py").write_text("import library")
    (site / "library.py").touch()
    monkeypatch.syspath_prepend(site)
    found = [Path(file).name for file, _ in identify("pack.__main__:Bot").files]
    assert found == ["__main__.py", "__init__.py", "inner.py"] and "pack" not in sys.modules


def test_a_model_counts_with_the_code_that_it_may_run():
    shutil.copytree(RELEASE_2 / "custom", "custom")
    shutil.copy(RELEASE_2 / "networks.py", ".")
    for spec, code in {
        "custom": [],
        "custom:trust=true": ["networks.py"],
        "search:model=custom:trust=true": ["networks.py"],
        "custom:network=bot.py:Net": BOT,
    }.items():
        assert names(dict(identify(spec).files)) == ["custom/model.safetensors", *code]


def test_a_setting_or_the_flag_sends_more_up_to_a_limit():
    packer, archive = shipping.Packer(), Path("../files.zip")
    assert packer.spec("notes:Bot:log=log,folder=parts") == "notes:Bot:log=log,folder=parts"
    packer.add(Cluster("auto", (Path("data"), Path(".env"))).files())
    packer.write(archive)
    with zipfile.ZipFile(archive) as zipped:
        sent = names(name.removeprefix(shipping.FOLDER) for name in zipped.namelist())
    assert sorted(sent) == [".env", ".keep", "data/book.txt", "log", "notes.py"]
    os.truncate("data/book.txt", shipping.MAX_BYTES + 1)
    with pytest.raises(CasinoError, match=r"over 400 MB.*book\.txt"):
        packer.write(archive)


@pytest.mark.parametrize(
    ("ray", "send", "words"),
    [
        (None, "log", "Add --ray"),
        ("auto", ["log", Path("lost")], "no file or folder 'lost'"),
        ("auto", "", "no file or folder ''"),
        ("auto", 5, "is not a path"),
    ],
)
def test_what_cannot_be_sent_is_refused(ray, send, words):
    with pytest.raises(CasinoError, match=words):
        Cluster.of(ray, send)

"""Runs the code on a page of the docs. What it can neither run nor check is an error.

| block | what happens |
|---|---|
| `python` | is run, in one namespace for the page |
| `bash` | `casino` commands are run, cut down in size; others are checked against the checkout |
| `yaml` | must be rules, a tournament or a training config |
| `toml`, `json` | is parsed |
| `text` | is output or notation, and must hold no command |

A block with `title="name"` is saved as that file. A block after the line `<!-- not run: why -->` is
only checked, and may hold other languages and programs. Commands in backticks are checked too.
"""

import argparse
import json
import re
import shlex
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
import typer

from casino_agents.arena.request import Request
from casino_agents.cli import app
from casino_agents.training.run.overrides import load_config
from casino_agents.training.run.sections import check_unread
from casino_env import CasinoError, Rules
from tests.helpers.command_line import TINY, casino, sets
from tests.helpers.games import import_benchmark
from tests.helpers.paths import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(
    r"^(?: *<!-- not run: (?P<why>.+) -->\n+)?(?P<indent> *)```(?P<language>\w*)"
    r'(?: title="(?P<title>.+)")?\n(?P<code>(?s:.*?))^ *```$',
    re.M,
)
COMMAND = re.compile(r" *(\$ )?(\S+/)?(casino|make|pip|python3?|ray|tensorboard|torchrun) +[-\w]")
# What `make install` does, and so `.ci/run`.
SETUP = ("python -m venv .venv", "source .venv/bin/activate")
MOST_GAMES = 24


class Block(NamedTuple):
    language: str
    code: str
    title: str | None
    runs: bool


def blocks_of(text):
    return [
        Block(f["language"], re.sub(f"(?m)^{f['indent']}", "", f["code"]), f["title"], not f["why"])
        for f in FENCE.finditer(text)
    ]


def run_page(text):
    """Run and check a page's code, in the current folder."""
    prose, namespace = FENCE.sub("", text), {"__name__": "page"}
    assert not re.search(r"^ *(```|~~~)", prose, re.M), "A block's first line cannot be read."
    for block in blocks_of(text):
        run_block(block, namespace)
    for span in re.findall(r"`([^`]+)`", prose):
        if COMMAND.match(span):
            _check_command(_words(span))


def run_block(block, namespace):
    if block.title:
        Path(block.title).write_text(block.code, encoding="utf-8")
    match block.language:
        case "python":
            code = compile(block.code, block.title or "page", "exec")
            if block.runs:
                exec(code, namespace)
        case "bash":
            for line in block.code.replace("\\\n", " ").splitlines():
                for command in line.split(" && "):
                    _shell_command(_words(command), block.runs)
        case "yaml" if block.runs:
            _check_settings(block.code)
        case "toml":
            tomllib.loads(block.code)
        case "json":
            json.loads(block.code)
        case "text":
            commands = [line for line in block.code.splitlines() if COMMAND.match(line)]
            assert not commands, f"Commands belong in a bash block: {commands}"
        case other:
            assert not block.runs, f"Nothing runs a block of {other!r}. Mark it as not run."


def _words(command):
    """Without variables set in front, and with the other spellings of `casino` replaced."""
    words = shlex.split(command, comments=True)
    while words and re.match(r"[A-Z_]+=", words[0]):
        del words[0]
    words[:1] = [word.removeprefix(".venv/bin/") for word in words[:1]]
    if words[:2] in (["python", "train.py"], ["python", "evaluate.py"]):
        words[:2] = ["casino", words[1].removesuffix(".py")]
    return words


def _shell_command(words, runs):
    if runs and words[:1] == ["casino"] and "--ray" not in words:
        _run_casino(words[1:])
    elif words and not _check_command(words):
        assert not runs, f"Nothing runs `{shlex.join(words)}`. Mark its block as not run."


def _run_casino(words):
    small = list(words)
    if words[0] in ("train", "exploit"):
        small += sets(*_tiny_settings(words))
    for place, word in enumerate(words):
        if word in ("--deals", "--matches"):
            small[place + 1] = min(int(words[place + 1]), MOST_GAMES)
    if {"--sequential", "compare"} & set(words) and not {"--deals", "--matches"} & set(words):
        small += ["--deals", MOST_GAMES]
    if words[0] == "evaluate" and "--workers" not in words:
        small += ["--workers", 1]
    with (
        mock.patch("casino_env.web.server.serve"),  # which would wait for Ctrl-C
        mock.patch("builtins.input", side_effect=EOFError),
    ):
        finished = casino(*small)
    assert finished.status == 0, f"casino {shlex.join(words)}: {finished.err}"


def _tiny_settings(words):
    """Those that the command would not refuse."""
    command = " ".join(words)
    if words[0] == "exploit" and "--rules mini" in command:  # which trains nothing
        return []
    if "--resume" in words:  # the folder's settings are tiny, so only a larger budget is cut
        if "budget." not in command:
            return []
        done = json.loads(Path(words[1], "result.json").read_text("utf-8"))["decisions"]
        return [f"budget.decisions={done + 1}"]
    left_out = ["ppo."] * ("algorithm=" in command)
    left_out += ["evaluation.final_decks="] * ("--deals" in words)
    left_out += re.findall(r"--vary (\S+?=)", command)
    return [setting for setting in TINY if not setting.startswith(tuple(left_out))]


def _check_command(words):
    """Check what a command names, without running it. False if it is of no known kind."""
    match words:
        case ["casino", *arguments]:
            _check_flags(typer.main.get_command(app), arguments)
        case ["make", *targets]:
            known = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
            assert {t for t in targets if "=" not in t} <= set(known), f"No target in {targets}"
        case ["pip", "install", *_, folder] if found := re.fullmatch(r"\.(?:\[(.+)\])?", folder):
            project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
            for extra in found[1].split(",") if found[1] else ():
                assert extra in project["optional-dependencies"], f"No extra {extra}"
        case ["python", script, *arguments] if script.startswith("benchmarks/"):
            _check_benchmark(script, arguments)
        case ["python", script] if script.startswith("examples/"):
            assert (ROOT / script).exists(), f"No {script}"  # test_examples.py runs it
        case ["torchrun", *arguments] if "train.py" in arguments:
            _check_command(["casino", "train", *arguments[arguments.index("train.py") + 1 :]])
        case ["ray", *arguments]:
            _check_flags(pytest.importorskip("ray.scripts.scripts").cli, arguments)
        case _:
            return shlex.join(words) in SETUP
    return True


def _check_flags(program, arguments):
    if arguments == ["--help"]:
        return
    assert arguments[0] in program.commands, f"No command {arguments[0]}"
    known = {flag for option in program.commands[arguments[0]].params for flag in option.opts}
    given = {word.partition("=")[0] for word in arguments if word.startswith("--")}
    assert given <= {*known, "--help"}, f"{arguments[0]} does not take {given - known}"


class _Parsed(Exception):
    """Stops a benchmark once it has accepted its arguments."""


def _check_benchmark(script, arguments):
    assert (ROOT / script).exists(), f"No {script}"
    module, parse = import_benchmark(Path(script).stem), argparse.ArgumentParser.parse_args
    if not hasattr(module, "argparse"):
        assert not arguments, f"{script} takes no arguments"
        return

    def parse_and_stop(parser):
        try:
            parse(parser)
        except SystemExit:
            raise AssertionError(f"{script} does not take {arguments}") from None
        raise _Parsed

    with (
        mock.patch.object(sys, "argv", [script, *arguments]),
        mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        pytest.raises(_Parsed),
    ):
        module.main()


def _check_settings(code):
    path, problems = Path("block.yaml"), []
    path.write_text(code, encoding="utf-8")
    for read in (
        Rules.load,
        lambda path: Request.of([str(path)]),
        lambda path: check_unread([load_config(path)]),
    ):
        try:
            read(path)
        except CasinoError as error:
            problems.append(str(error))
    assert len(problems) < 3, f"This is not rules, a tournament or a config: {problems}"

"""Tournaments on a real Ray cluster, on loopback."""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from casino_agents.arena.journal import Journal
from casino_agents.arena.request import Request
from casino_agents.arena.results import read_results
from casino_agents.arena.tournament import Tournament
from casino_agents.workers.cluster import crew, shipping
from tests.helpers.command_line import casino, train_tiny
from tests.helpers.paths import DATA, ROOT
from tests.helpers.ray_cluster import Cluster
from tests.helpers.tournaments import (
    PROGRAM,
    evaluate,
    gated_tournament,
    held_at_the_gate,
    is_running,
    untimed,
    wait_until,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(importlib.util.find_spec("ray") is None, reason="needs the ray extra"),
    pytest.mark.skipif(os.name != "posix", reason="sends signals"),
]

SMALL = ("greedy", "random", "--deals", 8, "--seed", 1)
BOT = """
from pathlib import Path
from tactics.pick import pick

class Bot:
    def __init__(self, weights):
        self.weight = int(Path(weights).read_text())
        self.weight += int(Path(__file__).with_name("bias.txt").read_text())

    def choose(self, view):
        if not view.history and view.hand[0][1] in "SH":
            raise ValueError(__file__)
        return pick(list(view.legal_moves()), self.weight)
"""
PICK = "from . import step\ndef pick(moves, weight): return moves[weight * step.STEP % len(moves)]"


@contextlib.contextmanager
def running(cpus):
    with contextlib.closing(Cluster()) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.environment.items():
            patch.setenv(name, value)
        cluster.add_node(cpus)
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with running(cpus=2) as cluster:
        yield cluster


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def refusal(*arguments):
    finished = casino("evaluate", *arguments)
    assert finished.status == 2 and "Traceback" not in finished.err
    return finished.err


def assert_same_files(one, other):
    assert untimed(read_results(one)) == untimed(read_results(other))
    assert sorted(os.listdir(one)) == sorted(os.listdir(other))  # noqa: PTH208
    for name in ("games.jsonl", "results.csv"):
        assert (one / name).read_bytes() == (other / name).read_bytes()


def delete_once_packed(home, monkeypatch):
    write_archive = shipping.Packer.write

    def pack_and_delete(packer, archive):
        write_archive(packer, archive)
        os.chdir(home.parent)
        shutil.rmtree(home)

    monkeypatch.setattr(shipping.Packer, "write", pack_and_delete)


def test_models_and_bots_reach_workers_that_cannot_read_them(cluster, tmp_path, monkeypatch):
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from casino_env.envs.sb3 import CasinoVecEnv

    home = tmp_path / "my home"
    write(home, {"bots/bot.py": BOT, "bots/bias.txt": "3", "weights": "4"})
    write(home, {"bots/tactics/pick.py": PICK, "bots/tactics/step.py": "STEP = 5"})
    write(home, {"nets/net.py": "from layers import MLP"})
    shutil.copy(ROOT / "examples" / "custom_network.py", home / "nets" / "layers.py")
    shutil.copytree(DATA / "run-v1", home / "work" / "runs" / "lr=1,seed=2")
    monkeypatch.chdir(home / "work")
    train_tiny(home / "custom", "network.custom=../nets/net.py:MLP")
    sb3_contrib.MaskablePPO("MlpPolicy", CasinoVecEnv(1), seed=0, device="cpu").save("ppo")
    agents = [
        "runs/lr=1,seed=2:temperature=1",
        f"search:simulations=5,model={home}/custom/model.safetensors:trust=true",
        "sb3:ppo",
        "pretrained",
        f"../bots/bot.py:Bot:weights={home}/weights",
    ]
    arguments = [*agents, "--gauntlet", "--deals", 8, "--seed", 3, "--records"]
    local = evaluate(tmp_path / "local", *arguments)
    assert local["forfeits"] and str(home / "bots" / "bot.py") in local["forfeits"][0]["error"]

    delete_once_packed(home, monkeypatch)
    on_ray = ("--out", tmp_path / "ray", "--ray", cluster.address, "--send", "../bots/bias.txt")
    finished = casino("evaluate", *arguments, *on_ray, "--workers", 1)
    assert finished.status == 0 and not home.exists(), finished.err
    listed = finished.err.partition("Sending to Ray:")[2]
    assert all(name in listed for name in ("bias.txt", "tactics/step.py", "layers.py", "ppo.zip"))
    assert_same_files(tmp_path / "ray", tmp_path / "local")


def test_programs_reach_the_nodes_and_play_as_they_do_here(cluster, tmp_path, monkeypatch):
    home = tmp_path / "my home"
    write(home, {"run": '#!/bin/sh\ncat "${1#--log=}" >&2; shift; exec "$@"', "note": "hello\n"})
    (home / "run").chmod(0o755)
    shutil.copy(PROGRAM, home / "mine.py")
    monkeypatch.chdir(home)
    spec = f"exec:./run '--log={home}/note' {sys.executable} -S mine.py die"
    arguments = (spec, *SMALL[1:], "--records")
    assert "hello" in evaluate(tmp_path / "local", *arguments)["forfeits"][0]["error"]

    delete_once_packed(home, monkeypatch)
    evaluate(tmp_path / "ray", *arguments, "--ray", cluster.address)
    assert_same_files(tmp_path / "ray", tmp_path / "local")


def test_a_program_does_not_forfeit_for_what_a_node_lacks(cluster, tmp_path, monkeypatch):
    script = """while read line; do cat book || exit 1; done"""
    write(tmp_path, {"bot.sh": script, "book": "no move\n"})
    monkeypatch.chdir(tmp_path)
    said = refusal("exec:sh bot.sh", *SMALL[1:], "--out", "out", "--ray", cluster.address)
    assert "fails as it does not here" in said and "book" in said and "--send" in said


def test_a_sequential_test_begun_locally_stops_on_the_same_deck(cluster, tmp_path):
    agents = ("greedy", "random", "mcts:simulations=5")
    expected = evaluate(tmp_path / "local", *agents, "--sequential", "--seed", 5, "--records")
    assert all(pairing["games"] < 10_000 for pairing in expected["pairings"])

    def watch(_, tallies):
        if tallies[0].decks:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        request = Request.of(agents, sequential=True, seed=5, records=True)
        Tournament(request, tmp_path / "ray").run(1, watch)
    evaluate(tmp_path / "ray", "--resume", "--ray", cluster.address, workers=3)  # one over its CPUs
    assert_same_files(tmp_path / "ray", tmp_path / "local")


def parent_of(pid):
    return int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


def test_a_killed_workers_games_are_played_again_and_ctrl_c_stops_all(cluster, tmp_path):
    (tmp_path / "gate").mkdir()
    folder, arguments, expected = gated_tournament(tmp_path / "gate")
    on_ray = [*arguments, "--ray", cluster.address, "--send", PROGRAM]
    with held_at_the_gate(folder, on_ray, tmp_path) as (process, worker, host):
        os.kill(parent_of(worker), signal.SIGKILL)  # Ray's own worker process
        wait_until(lambda: not is_running(worker) and not is_running(host))
        (folder / "moves").write_text("." * 300)  # enough for the lost chunk, and not the last
        (again,) = wait_until(
            lambda: [path for path in folder.glob("waiting-*") if f"-{host}-" not in path.name]
        )
        _, host, worker = again.name.split("-")
        actor = parent_of(worker)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
        wait_until(lambda: not any(map(is_running, (actor, worker, host))))
    assert process.returncode == 130 and "Traceback" not in said
    assert f"--resume --out {tmp_path} --ray {cluster.address} --send {PROGRAM} --trust" in said
    (folder / "moves").write_text("")
    assert untimed(evaluate(tmp_path, "--resume", "--trust")) == expected
    assert (folder / "moves").stat().st_size == 8 * 24  # so the lost chunk was played on Ray


def test_a_cluster_without_cpus_or_lost_midway_costs_no_game(tmp_path, monkeypatch):
    arguments = ("greedy", "random", "--deals", 1024, "--seed", 1, "--records")  # 4 chunks
    out, saved, add = tmp_path / "ray", [], Journal.add

    def add_and_lose_the_cluster(journal, outcome):
        add(journal, outcome)
        saved.append(outcome.chunk.first)
        if len(saved) == 2:
            cluster.close()
            monkeypatch.setattr(crew, "_SILENT_SECONDS", 1)

    evaluate(tmp_path / "local", *arguments)
    monkeypatch.setattr(Journal, "add", add_and_lose_the_cluster)
    with running(cpus=0) as cluster:
        assert "There are no CPUs" in refusal(*arguments, "--out", out, "--ray", cluster.address)
        cluster.add_node(cpus=1)
        said = refusal("--resume", "--out", out, "--ray", cluster.address)
    assert "Lost the Ray cluster" in said and f"--resume --out {out}" in said
    evaluate(out, "--resume")
    assert saved == [0, 128, 256, 384]
    assert_same_files(out, tmp_path / "local")


HIDE = "import sys; sys.modules['casino_agents'] = None"
DIE = "import os, sys; 'arena.dispatch' in sys.orig_argv[-1] and os._exit(9)"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"casino_env/__init__.py": ""}, "'{}' has casino-env .*, and this machine has"),
        ({"sitecustomize.py": HIDE}, "'{}' has no casino-env.* Install the same"),
        ({"sitecustomize.py": DIE}, "died 3 times while starting, last on the node '{}'"),
    ],
    ids=["different", "missing", "dying"],
)
def test_a_node_that_cannot_play_is_named(cluster, tmp_path, files, words):
    write(cluster.site, files)
    try:
        said = refusal(*SMALL, "--out", tmp_path, "--ray", cluster.address, "--workers", 1)
    finally:
        shutil.rmtree(cluster.site)
        cluster.site.mkdir()
    assert re.search(words.format(re.escape(socket.gethostname()[:60]) + "[.]*"), said)


@pytest.mark.parametrize(
    ("where", "words"), [("__init__", "Cannot load"), ("choose", "fails as it does not here")]
)
def test_a_bot_does_not_forfeit_for_what_a_node_lacks(cluster, tmp_path, monkeypatch, where, words):
    code = "class Bot:\n def __init__(self): pass\n def choose(self, view):\n  {}\n"
    code = code.format("import only_here; return next(view.legal_moves())")
    code = code.replace("pass", "import only_here") if where == "__init__" else code
    write(tmp_path, {"bot.py": code, "library/only_here.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "library")
    arguments = (f"{tmp_path}/bot.py:Bot", *SMALL[1:], "--out", tmp_path / "out", "--workers", 1)
    said = refusal(*arguments, "--ray", cluster.address)
    assert words in said and "No module named 'only_here'" in said and "every node" in said


@pytest.mark.parametrize(
    "address", ["", "local", "127.0.0.1", "127.0.0.1:x", "127.0.0.1:99999", "http://127.0.0.1:1"]
)
def test_a_malformed_address_is_refused(tmp_path, address):
    assert "is not a Ray address" in refusal(*SMALL, "--out", tmp_path / "out", "--ray", address)
    assert not (tmp_path / "out").exists()


def test_an_unreachable_address_is_refused_and_so_is_a_missing_ray(tmp_path, monkeypatch):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # and never listens
        address = f"127.0.0.1:{held.getsockname()[1]}"
        arguments = (*SMALL, "--out", tmp_path / "out", "--ray")
        for scheme in ("", "ray://"):
            assert "Cannot reach Ray" in refusal(*arguments, scheme + address)
        monkeypatch.setitem(sys.modules, "ray", None)
        assert 'pip install ".[ray]"' in refusal(*arguments, address)
    assert not (tmp_path / "out").exists()

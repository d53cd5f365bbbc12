"""A mix's members are stored, trusted, hashed, hosted and shipped as they would be alone."""

import pytest

from casino_agents.arena.chunks import ChunkPlayer
from casino_agents.arena.records import read_records
from casino_agents.storage.shipped import LATEST, resolved
from casino_agents.storage.trust import Trust, runs_code
from casino_agents.workers.cluster.shipping import Packer, on_a_node
from casino_agents.workers.identity import identify
from casino_env.specs import parse_spec
from tests.helpers.command_line import casino
from tests.helpers.tournaments import BOTS, bot, entered, evaluate, program

SMALL = ("--rules", "mini8", "--deals", 24, "--seed", 1, "--records")
TEXT = f"text:{BOTS.with_name('text_bots.py')}:longest"


def test_members_are_stored_with_their_versions():
    stored = resolved("mix:pretrained:temperature=1@0.25 + greedy + champion:version=1")
    assert stored == f"mix:pretrained:temperature=1,version={LATEST}@0.25+greedy+champion:version=1"
    assert resolved(stored) == stored and not runs_code(stored)


def test_a_mix_of_shipped_players_records_their_weights():
    mix, alone = entered("mix:greedy+pretrained", "pretrained").entrants
    assert mix.sha256 == alone.sha256 is not None


def test_each_member_that_names_code_needs_trust():
    named = [bot("First"), "exec:./bot", TEXT, "sb3:model.zip", "pretrained:trust=true"]
    mix = "mix:greedy+" + "+".join(f"[{member}]" for member in named)
    assert runs_code(mix) and runs_code(f"search:model={mix}")
    assert Trust().refused([mix]) == named
    assert Trust(specs=(named[0],)).refused([mix]) == named[1:]
    assert Trust(specs=(mix,)).refused([mix]) == []


def test_members_files_are_hashed_and_shipped(tmp_path):
    (folder := tmp_path / "a+b").mkdir()
    (folder / "bot.py").write_text("import helper")
    (folder / "helper.py").write_text("")
    before = identify(mix := f"mix:greedy+[{folder}/bot.py:Bot]@2").sha256
    (folder / "helper.py").write_text("changed = True")
    assert identify(mix).sha256 != before

    packer = Packer()
    on_node = f"{on_a_node(folder)}/bot.py:Bot".replace("\0", "/node+1")
    packed = packer.spec(mix).replace("\0", "/node+1")
    assert parse_spec(packed).members == (("greedy", 1), (on_node, 2))
    assert {file.name for file in packer.files.values()} == {"bot.py", "helper.py"}


@pytest.mark.slow
def test_each_member_is_hosted_in_its_own_way_and_forfeits_only_its_own_games(tmp_path):
    members = ["greedy", bot("GivesUp"), program("die"), TEXT]
    mix = "mix:" + "+".join(f"[{member}]" for member in members)
    results = evaluate(tmp_path / "mix", mix, "random", *SMALL)
    (own,) = (entry for entry in results["bots"] if entry["name"] != "random")
    assert own["forfeits"]["error"] and own["forfeits"]["crash"] and own["text"]["calls"]

    evaluate(tmp_path / "alone", "greedy", "random", *SMALL)
    games = [read_records(tmp_path / name / "games.jsonl") for name in ("mix", "alone")]
    assert 2 < sum(mixed.deals == alone.deals for mixed, alone in zip(*games, strict=True)) < 14

    again = casino("evaluate", tmp_path / "mix", "--out", tmp_path / "again")
    assert again.status == 2 and f"\n  {members[1]}\n" in again.err and "greedy" not in again.err
    assert not (tmp_path / "again").exists()


def test_two_mixes_that_are_partners_draw_independently():
    specs = "mix:greedy+random", "mix:random+greedy"
    plan = entered(*specs, partners=True, rules="mini12:players=4,partnerships=true,hand_size=3")
    with ChunkPlayer(plan) as player:
        assert player._bot(0).salt != player._bot(1).salt


def test_a_mix_is_not_served_move_by_move():
    finished = casino("bot", "mix:greedy+random")
    assert finished.status == 2 and "which game" in finished.err

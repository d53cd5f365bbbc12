import pytest

from casino_agents.text.replies import read_move
from casino_env import Game, Move, NotationError
from casino_env.rules import PRESETS

TRAIL, TAKE, BUILD, BIG, BOTH, ACE = TEXTS = [
    "7H trails",
    "8S takes 3D 5H",
    "3H builds 8 with 5H",
    "TD takes TC",
    "8S takes [8] 3D 5H",
    "6C takes AS 5H",
]
LISTED = [Move.from_text(text) for text in TEXTS]
WEIGHING = "I could play 7H trails, but that is passive. 3H builds 8 with 5H risks the build."

READ = {
    TAKE: [
        "8S takes 3D 5H",
        "  8s takes 5h 3d.\n",
        "`8S takes 3D 5H`",
        "```\n8S takes 3D 5H\n```",
        "```text\n8S takes 3D 5H\n```",
        "**8S takes 3D 5H**",
        '"8S takes 3D 5H"',
        "8♠ takes 3♦ and 5♥",
        "8♠\ufe0f takes 3♦\ufe0f + 5♥\ufe0f",
        "8S captures 3D, 5H",
        "Take 3♦ 5♥ with 8♠",
        "I capture the 3 of diamonds and the five of hearts with my 8 of spades.",
        "I'll use my 8S to take 3D and 5H.",
        "2",
        "2.",
        "(2)",
        "[2]",
        "#2",
        "**2**",
        "\N{FULLWIDTH DIGIT TWO}",
        "Move 2",
        "Option 2",
        "Move: 2",
        "move:2",
        "MOVE = 2",
        "Move: #2",
        "**Move:** 2",
        "**Move**: **2**",
        "Move: <2>",
        "Move number: 2",
        "2. 8S takes 3D 5H",
        "2) 8S takes 3D 5H",
        "Move: 2 (8S takes 3D 5H)",
        "Move: 2. 8S takes 3D 5H",
        "Move: 8S takes 3D 5H (move 2)",
        "Move: 8S takes 3D 5H (3 + 5 = 8)",
        "Move: 8S takes 3D 5H as it wins 3 cards",
        "move: 8s takes 3d 5h as it wins",
        "Move: 2 - it wins 3 cards",
        "I choose 2.",
        "I\N{RIGHT SINGLE QUOTATION MARK}ll go with option 2, since it wins cards.",
        "The answer is 2.",
        '{"move": "8S takes 3D 5H"}',
        '{"move": 2}',
        '{"move": "2", "why": "7H trails gives away a point"}',
        '```json\n{\n  "reasoning": "7H trails is weak.",\n  "move": "8S takes 3D 5H"\n}\n```',
        "{'move_number': 2}",
        "<answer>8S takes 3D 5H</answer>",
        "<think>Move: 1. No wait.\nMove: 3</think>\n8S takes 3D 5H",
        "Move: 2\n<reasoning>Move: 1 is weak.</reasoning>",
        "Hmm, 7H trails?\nMove: 1\n</think>\n\n2",
        f"{WEIGHING}\n\nMove: 8S takes 3D 5H",
        f"{WEIGHING} Move: 2",
        f"{WEIGHING}\n\n8S takes 3D 5H",
        f"{WEIGHING}\n\n2",
        f"{WEIGHING}\r\n\r\nFinal answer:\r\n\r\n`8S takes 3D 5H`",
        f"{WEIGHING}\n### Move\n8S takes 3D 5H\n\nIt wins three cards.",
        f"{WEIGHING} So I'll play 8S takes 3D 5H.",
        f"{WEIGHING} Therefore, 8S takes 3D 5H.",
        f"{WEIGHING} The best move is 8S takes 3D 5H.",
        f"{WEIGHING} 8S takes 3D 5H is best.",
        f"{WEIGHING} That leaves **8S takes 3D 5H**.",
        f"{WEIGHING} My move: 8S takes 3D 5H",
        f"{WEIGHING} The final answer is $\\boxed{{2}}$.",
        f"8S takes 3D 5H\n\n{WEIGHING}",
        "Options:\n1. 7H trails\n2. 8S takes 3D 5H\n3. 3H builds 8 with 5H\n\nI pick 2.",
        "Options:\n1. 7H trails\n3. 3H builds 8 with 5H\n\n8S takes 3D 5H",
        "Move 1: 7H trails is weak.\nMove 3: risky.\nAnswer: 2",
        "Move: 7H trails\nWait, that leaves a sweep.\nMove: 8S takes 3D 5H",
        "Move: 7H trails\nActually, I'll play 8S takes 3D 5H instead.",
        "Move: 8S takes 3D 5H\nNext turn I'll play 7H trails.",
        "Move: 8S takes 3D 5H\nI'll trail 7H next turn.",
        "Move: 8S takes 3D 5H\nIf they trail a ten, I'll play TD takes TC.",
        "Move: 8S takes 3D 5H\nAlternative move: 7H trails",
        "Move: 2\n\nExplanation: move 1 and move 3 give away 2 points.",
        "Opponent's last move: 9C trails\nMove: 2",
        "I play 8S takes 3D 5H. Then the opponent may answer 9C trails.",
        "I'll play 8S takes 3D 5H rather than 7H trails.",
        "8S takes 3D 5H is the best, and 7H trails is the worst.",
        "8S takes 3D 5H wins three cards. Yes, 8S takes 5H 3D.",
        "I considered 7H trails. But the capture is better: 8S takes 3D 5H",
        "7H trails? No. 3H builds 8 with 5H? No. Final: 8S takes 3D 5H",
        "I think 7H trails is weak, so 8S takes 3D 5H.",
        f"{WEIGHING} 8S takes 3D 5H.",
        "Move: 2\nThey hold a seven, so 7H trails would lose a card.",
        "Move: 8S takes 3D 5H\n\nPlaying 7H trails gives away a card.",
        "Move: 8S takes 3D 5H\n\nThis is good, so 3 more are in my pile.",
        "Move: 2\n\nSo 3 + 5 = 8.",
        "I'll take 3D and 5H with 8S. So 7H trails is out.",
        "I'll play 8S takes 3D 5H instead of 7H trails.",
        "Move: 8S takes [3D, 5H]",
        "Move: 8S takes 3D 5H; 8C stays on the table",
        "x" * 100_000 + "\nMove: 2",
    ],
    TRAIL: ["7h trails", "Trail 7H", "I'll trail the 7♥.", "Move: trail 7H", "7H trail", "1"],
    BUILD: ["3h builds 8 with 5h", "3H builds 8 5H", "Build 8 with 3♥ on 5♥", "Move: 3"],
    BIG: ["10♦ takes 10♣", "10d takes 10c", "Move: 10D takes TC!", "td takes tc"],
    BOTH: [
        "8S takes [8] 3D 5H",
        "8S takes \\[8\\] 3D 5H",
        "8S takes 3D 5H and [8]",
        "Move: 8S takes 3D+5H; [8]",
        "Move: 8S takes [8] as well as 3D 5H",
        "Move: 8S takes [8] and also [3D 5H]",
        "Take the build of 8 and 3♦ 5♥ with 8♠",
        "8S takes the 8-build plus 3D and 5H",
    ],
    ACE: ["6c takes as 5h", "6c takes 5h as", "Move: 6C takes 5H AS because it scores"],
    "KH trails": ["Move: KH trails", f"{WEIGHING}\nMove: K♥ trails"],  # for `check` to refuse
}
REFUSED = {
    "No move was found": [
        "",
        "Sorry, I cannot help with that.",
        "I have 4 cards and 2 points.",
        "Move: 7H",
        "<think>Move: 2, or perhaps",
        "<think>Move: 2</think>",
        "I should not play 7H trails.",
        "The opponent played 9C trails.",
        "Move: 2.5",
        "Move: -1",
        "Move: 3 ♥ builds 8 with 5 ♥",
        "Move: 3 hearts builds 8 with 5 hearts",
        "Therefore, 2 options remain",
        "9" * 5000,
    ],
    "ambiguous": [
        WEIGHING,
        "7H trails or 8S takes 3D 5H",
        "Move: 7H trails or 8S takes 3D 5H",
        "Move: 1 or 2",
        "Move: 1, 2",
        "I'll play 7H trails or maybe 8S takes 3D 5H",
        "I'd play 7H trails if it were safe, but 8S takes 3D 5H wins cards.",
        "Move: 7H trails\nWait, no: 10♦ takes 10♣",
        "Move: 3H builds 8 with 5H\nOn my following turn I will take [8] with 8S.",
        "Move: 1 (8S takes 3D 5H)",
        "Move: 8S takes 3D 5H, 7H trails",
        "1. 7H trails\n2. 8S takes 3D 5H",
        "Option A: 7H trails\nOption B: 8S takes 3D 5H",
        "Either `7H trails` or `8S takes 3D 5H` works.",
        "8S takes 3D 5H wins cards. 7H trails is safe.",
    ],
    "from 1 to 6": ["0", "Move: 7", f"{WEIGHING}\nMove: 99"],
    "twice": ["Move: 8S takes 3D 3D"],
}


def cases(table):
    return [pytest.param(key, one, id=ascii(one[-60:])) for key in table for one in table[key]]


@pytest.mark.parametrize(("move", "reply"), cases(READ))
def test_a_reply_is_read(move, reply):
    assert str(read_move(reply, LISTED)) == move


@pytest.mark.parametrize(("reason", "reply"), cases(REFUSED))
def test_a_reply_is_refused(reason, reply):
    with pytest.raises(NotationError, match=reason):
        read_move(reply, LISTED)


def test_a_number_means_nothing_where_no_moves_are_listed():
    with pytest.raises(NotationError, match="notation"):
        read_move("Move: 1", [])


@pytest.mark.parametrize("preset", PRESETS)
def test_every_legal_move_is_read_back(preset):
    game = Game(preset, seed=1)
    while not game.deal_over:
        moves = list(game.legal_moves())
        for move in moves:
            assert read_move(f"Move: {move}", []) == read_move(str(move).lower(), []) == move
        game.play(max(moves, key=lambda move: (move.verb == "build", len(move.builds))))

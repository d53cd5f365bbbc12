"""Rule files as people save them."""

import codecs

import pytest

from casino_env import CasinoError, Rules

TEXT = "# Mormors regler, på dansk\npreset: danish\nplayers: 3\ntarget: 1000\nstealing: false\n"
RULES = Rules.preset("danish", players=3, target=1000)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "house.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Rules.load(str(path))

    return load


SAVED = {
    "plain": TEXT,
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "notepad": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf-16 without a bom": TEXT.encode("utf-16-le"),
    "utf-32": TEXT.encode("utf-32"),
    "ansi": TEXT.encode("cp1252"),
    "no-break spaces": TEXT.replace(" ", "\xa0"),
    "document markers": f"---\n{TEXT}...\n",
    "json": '{"preset": "danish", "players": 3, "target": 1000, "version": 1}',
    "tabs on blank and comment lines": f"\t\r\n\t{TEXT}\t",
    "tab after the colon": TEXT.replace(": ", ":\t"),
    "trailing tabs": TEXT.replace("\n", "\t\n"),
    **{word: TEXT.replace("1000", word) for word in ("1e3", "1_000", "'1000'", "1000.0", "01000")},
    **{word: TEXT.replace("false", word) for word in ("No", "OFF", '"false"')},
    "KASINO": TEXT.replace("danish", "KASINO"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_works_however_it_is_saved(load, name):
    assert load(SAVED[name]) == RULES


@pytest.mark.parametrize("name", ["my rules.yaml", "règles: été.yml", "classic:a=b", "plain"])
def test_paths_as_people_name_them(tmp_path, monkeypatch, name):
    try:
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    except OSError:
        pytest.skip("this system does not allow the name")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert Rules.load(tmp_path / name) == Rules.load(f"~/{name}") == RULES
    monkeypatch.chdir(tmp_path)
    assert Rules.load(name) == RULES


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 30)}]\n" for n in range(1, 10)
)
REFUSED = {
    "unknown key": (TEXT + "steeling: true\n", "line 6.*'steeling'.*Did you mean 'stealing'"),
    "repeated key": (TEXT + "players: 2\n", "line 6.*'players' is given twice"),
    "out of range": (TEXT.replace("3", "5"), "line 3.*players must be at most 4"),
    "no value": (TEXT.replace(" 3", ""), "line 3.*players has no value"),
    "a list": (TEXT.replace("3", "[2, 3]"), "line 3.*players"),
    "unknown preset": (TEXT.replace("danish", "dansih"), "line 2.*Did you mean 'danish'"),
    "tab indent": (TEXT.replace("players", "\tplayers"), "line 3.*tab"),
    "bad syntax": (TEXT + "ace: 'high\n", r"line \d.*not valid YAML"),
    "two documents": (TEXT + "---\n" + TEXT, "line 6.*second document"),
    "too new": ("version: 2\nsomething: new\n", "line 1.*Upgrade"),
    "impossible": ("hand_size: 5\n", "does not deal out"),
    "python tag": ("players: !!python/object/apply:int [3]\n", "line 1.*players"),
    "empty": ("# nothing\n", "is empty"),
    "not settings": ("- classic\n", "not a set of settings"),
    "binary": (bytes(range(256)), "not YAML text"),
    "alias bomb": (BOMB, "aliases"),
    "alias loop": ("a: &a [*a]\n", "aliases"),
    "deep": ("a: " + "[" * 20_000, "deep"),
    "oversized": (TEXT + "#" * 70_000, "over 64 KB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(load, name):
    content, words = REFUSED[name]
    with pytest.raises(CasinoError, match=rf"house\.yaml.*{words}"):
        load(content)


def test_a_folder_is_not_a_rule_file(tmp_path):
    with pytest.raises(CasinoError, match="not a file"):
        Rules.load(tmp_path)


def test_messages_cannot_steer_a_terminal(load):
    with pytest.raises(CasinoError, match=r"\\x1b") as refusal:
        load('"\\e[2J": 1\n')
    assert str(refusal.value).isprintable()

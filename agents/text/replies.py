"""Finds the move in a reply, as language models write them. Where it is unsure, it refuses."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from casino_env import Move, NotationError

_READ = 20_000  # characters at the end of a reply, once its thinking is gone
_STRESS = "\0"  # stands for backticks, bold and other marks around an answer
_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = dict(zip(_RANK_NAMES.split(), "A23456789TJQK", strict=True))

_CARD = r"(?<!\w)(?:10|[2-9atjqk])(?:[shdc](?!\w)|[♠-♧])"
_VERB = r"(?:trail|take|capture|build)s?\b"
# "as" before a word is English, and a card before a verb starts another move.
_ITEM = rf"(?:\[ ?\d+ ?\]|(?!(?-i:[Aa]s) (?!{_CARD}|and\b)\w){_CARD}(?! {_VERB}))"
_JOIN = (
    rf"(?:[ ,|/+&()\]]|\[(?={_CARD})|\b(?:and|plus|also|the)\b"
    rf"|;(?! {_CARD} (?!and\b|{_CARD})\w)){{1,12}}"  # but "; 8C stays" starts a clause
)
_ITEMS = rf"(?:\[ ?\d+ ?\]|{_CARD})(?:{_JOIN}{_ITEM}){{0,52}}"
_THE = r"(?: (?:the|my))?"
# Each way to write a move, and its notation.
_FORMS = {
    rf"({_CARD})(?: to| and)? trails?\b": "{0} trails",
    rf"({_CARD})(?: to| and)? (?:take|capture)s?(?:{_JOIN}({_ITEMS}))": "{0} takes {1}",
    rf"({_CARD})(?: to| and)? builds?(?: an?| to)? \[?(\d+)\]?(?: with| on| using)?"
    rf"(?:{_JOIN}({_ITEMS}))?": "{0} builds {1} with {2}",
    rf"\btrail(?:s|ing)?{_THE} ({_CARD})": "{0} trails",
    rf"\b(?:take|capture|taking|capturing){_JOIN}({_ITEMS}) (?:with|using){_THE} ({_CARD})": (
        "{1} takes {0}"
    ),
    rf"\bbuild(?:ing)?(?: an?)? (\d+) with{_THE} ({_CARD})(?: on)?{_JOIN}({_ITEMS})": (
        "{1} builds {0} with {2}"
    ),
}
_NUMBERED = r"(?:(?:move|option|choice|number|no\.) ?#?|#)"
_NUMBER = r"(\d{1,9})(?![\w♠-♧]|[.,]\d| (?:points?|cards?|of)\b)"
# A number with no "move" before it may be a count, a sum or a card's rank.
_BARE_NUMBER = rf"{_NUMBER}(?! ?[♠-♧+=]|-\w| (?!(?:or|as|is|because|since|instead)\b|{_CARD})\w)"
_LABEL = (
    r"(?:^|[.!?,{])[^\w\n]{0,9}(?:(?:my|the|so|final|best|chosen|selected)[ _]){0,3}"
    r"(?:move|answer|choice|action|play|decision|final)(?:[ _]?(?:number|id|index))?"
    r"(?:[\"' ]{0,3}[:=]| ?$)"
)
_CUE = (
    r"\b(?:I(?:'ll| will| shall|'m going to| am going to|'d| would| should)?|let's|let me|we'll) "
    r"(?:(?:play|choose|pick|select|go with|go for|opt for)\b|(?=(?:trail|take|capture|build)\b))"
    r"|\b(?:my|best|final|strongest) (?:move|answer|choice|play|option)(?: here)? is\b"
    r"|\bthe answer is\b|(?:^\W{0,9}|(?<=, ))(?P<weak>so|therefore|thus|hence|playing|going with)\b"
)
_RETRACTION = r"\b(?:wait|actually|instead|on second thoughts?|scratch that)\b|\bno[.,](?! ?\d\b)"
_PRAISE = r"\bis (?:clearly )?(?:the |my )?(?:best|strongest|choice|move)\b"
_HEDGE = r"\b(?:if|could|might|may|not|never|cannot|avoid|next|later|then|opponent|they)\b|n't\b"


class _Mention(NamedTuple):
    start: int
    end: int
    answer: str | int  # a move in the notation, or its number


def read_move(reply: str, listed: Sequence[Move]) -> Move:
    """The move that a reply settles on, legal or not. `listed` are those that have a number.

    Raises:
        NotationError: The reply gives no move, or several. The message is for the model.
    """
    marked = _cleaned(reply)
    plain = _unmarked(marked)
    answers = _declared(plain) or _alone(plain) or _stressed(marked)
    answers = answers or _closing(plain) or _mentioned(plain)
    moves = list(dict.fromkeys(_move(answer, listed) for answer in answers))
    if not moves:
        raise NotationError("No move was found in the reply.")
    if len(moves) > 1:
        raise NotationError(f"The reply is ambiguous: it may mean '{moves[-2]}' or '{moves[-1]}'.")
    return moves[0]


def _cleaned(reply: str) -> str:
    """Without its thinking, with one spelling for each thing, and with `_STRESS` for its marks."""
    thinking = "(?:think|thinking|thought|reasoning|scratchpad)"
    text = re.sub(rf"(?is)<{thinking}>.*?(?:</{thinking}>|\Z)", "\n", reply)
    text = re.split(f"(?i)</{thinking}>", text)[-1][-_READ:]  # a chat template may open the block
    text = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for pattern, replacement in (
        ("[\0\ufe0e\ufe0f\ufeff\u200b]", ""),
        (r"\\n|\r", "\n"),
        (r"\\(?=[\[\]])|\\text\w*", ""),
        (r"<(?:answer|move)>|\\boxed", "\nMove: "),
        (r"</\w+>|```\w*(?=\n)|```", "\n"),
        (r"[`*]+|(?<!\w)_+|_+(?!\w)", _STRESS),
        (r"[^\S\n]+", " "),
        (r" ?\n\s*", "\n"),
        (r"\bas well as\b", "and"),
        (r"\bbuild of (\d+)\b|\b(\d+)[- ]build\b(?! \d)", r"[\1\2]"),
    ):
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    spelled = rf"(?i)\b({'|'.join(_RANKS)}|10|[2-9]) of (spade|heart|diamond|club)s\b"
    return re.sub(spelled, lambda m: _RANKS.get(m[1].lower(), m[1]) + m[2][0].upper(), text)


def _unmarked(text: str) -> str:
    return re.sub(" +", " ", text.replace(_STRESS, "")).strip()


def _declared(text: str) -> list[str | int]:
    """What follows the last "Move:" or "I play" that names a move, and what casts doubt on it."""
    labelled = [
        (label.start(), answers)
        for label in _find(_LABEL, text)
        if (answers := _leading(text[label.end() :][:500].lstrip(" :\n").partition("\n")[0]))
    ]
    found = labelled + [one for one in _cued(text) if one[1]]
    if not found:
        return []
    start, answers = max(found, key=lambda one: one[0])
    if labelled and not _has(_RETRACTION, text[labelled[-1][0] :]):
        answers = labelled[-1][1] + answers  # prose alone does not overrule "Move:"
    if retraction := next(_find(_RETRACTION, text[start:].replace("instead of", "")), None):
        answers = answers + _mentioned(retraction.string[retraction.end() :])
    return answers


def _cued(text: str) -> Iterator[tuple[int, list[str | int]]]:
    """Where the prose decides on a move, as with "I play" or "is best", and on which."""
    for sentence in _sentences(text):
        for cue in list(_find(_CUE, sentence[0]))[-5:]:
            if not _has(_HEDGE, sentence[0][: cue.start()].rpartition(",")[2]):
                rest = sentence[0][cue.end() :][:500]
                unmeant = _has(r"\b(?:if|next|later|then)\b", sentence[0][: cue.start()])
                unmeant = unmeant or _has(r"\b(?:next turn|later|afterwards)\W*$", rest)
                answers, after = _read_leading(rest)
                unmeant = unmeant or _has(r"^ (?:if|would|is not|isn't)\b", after)
                if cue["weak"]:  # "Playing 7H trails loses a card" only weighs it
                    unmeant = unmeant or _has(r"^ (?!it is|because|since)\w", after)
                yield sentence.start() + cue.start(), [] if unmeant else answers
        for praise in _find(_PRAISE, sentence[0]):
            before = sentence[0][: praise.start()][-500:].rstrip(" \"')")
            named = [m.answer for m in _mentions(before) if m.end == len(before)]
            yield sentence.start() + praise.start(), [] if _has(_HEDGE, before) else named


def _alone(text: str) -> list[str | int]:
    """The lines that hold an answer and nothing else: the last, unless it ends a list of them."""
    lines = [line[:500] for line in text.splitlines() if _has(r"\w", line)]
    answers = [_whole(line) for line in lines]
    items = [_has(r"^(?:\d+[.)]|-) \S", line) for line in lines[-2:]]
    if len(lines) > 1 and answers[-1] and (not answers[-2] or items == [True, False]):
        return answers[-1]
    return [answer for some in answers for answer in some]


def _stressed(text: str) -> list[str | int]:
    """The one move that the reply stresses, where that is not in order to reject it."""
    answers = [
        answer
        for one in _sentences(text)
        for span in _find(f"{_STRESS}([^{_STRESS}]{{1,500}})(?:{_STRESS}|$)", one[0])
        if not _has(_HEDGE, one[0][: span.start()][-500:])
        for answer in _whole(span[1])
    ]
    return answers if len(set(answers)) == 1 else []


def _closing(text: str) -> list[str | int]:
    """A move that ends the prose, after a colon or as a sentence of its own."""
    line = text.rpartition("\n")[2][-500:]
    sentence = [one[0] for one in _sentences(line)][-1:] or [""]
    lead, _, rest = sentence[0].rpartition(":")
    if _has(r"^(?:\W|\d|option|move)", line) or _has(f"{_HEDGE}|alternativ|worse|bad", lead):
        return []
    return [answer for answer in _whole(rest) if isinstance(answer, str)]


def _mentioned(text: str) -> list[str | int]:
    """Every move that is named. None, if each is only a thought."""
    named = [(one[0], m) for one in _sentences(text) for m in _mentions(one[0])]
    meant = any(not _has(_HEDGE, sentence[: m.start][-500:]) for sentence, m in named)
    return [m.answer for _, m in named] if meant else []


def _leading(text: str) -> list[str | int]:
    """The answer that a text starts with, and any that is offered along with it."""
    return _read_leading(text)[0]


def _whole(text: str) -> list[str | int]:
    answers, rest = _read_leading(text)
    return [] if _has(r"\w", rest) else answers


def _read_leading(text: str) -> tuple[list[str | int], str]:
    answers: list[str | int] = []
    gap = r"[^\w#]*(?:(?:to |play |is |the |my )(?!\d+\b))*"
    while lead := re.match(gap, text, re.IGNORECASE):
        rest = text[lead.end() :]
        if first := next((m for m in _mentions(rest) if m.start == 0), None):
            answer, text = first.answer, rest[first.end :]
        elif (number := re.match(_BARE_NUMBER, rest, re.IGNORECASE)) and not lead[0].endswith("-"):
            answer, text = int(number[1]), rest[number.end() :]
        else:
            break
        answers.append(answer)
        # After a number comes its move, and after a move its number in brackets; or a rival.
        gap = r"\W*\bor(?: maybe| perhaps)?\b[^\w#]*|[ \"']*/ ?|" + (
            r"[^\w#]*(?:move\W+)?"
            if isinstance(answer, int)
            else rf" ?\((?={_NUMBERED})|, (?={_CARD})"
        )
    return answers, text


def _mentions(text: str) -> list[_Mention]:
    """In order. Of two that overlap, the one that starts first counts."""
    found = [
        _Mention(*m.span(), notation.format(*(_tokens(part) for part in m.groups(""))))
        for form, notation in _FORMS.items()
        for m in _find(form, text)
    ]
    found += [_Mention(*m.span(), int(m[1])) for m in _find(rf"(?<!\w){_NUMBERED}{_NUMBER}", text)]
    kept: list[_Mention] = []
    for mention in sorted(found, key=lambda m: m.start):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _tokens(text: str) -> str:
    return " ".join(m[0].upper() for m in _find(rf"\[ ?\d+ ?\]|{_CARD}|\d+", text))


def _move(answer: str | int, listed: Sequence[Move]) -> Move:
    if isinstance(answer, str):
        return Move.from_text(answer)
    if not 1 <= answer <= len(listed):
        fix = f"They go from 1 to {len(listed)}." if listed else "Write it in the notation."
        raise NotationError(f"No move has the number {answer}. {fix}")
    return listed[answer - 1]


def _sentences(text: str) -> Iterator[re.Match[str]]:
    return _find(r"(?:[^.!?\n]|(?<=\d)\.(?=\d| \S\S+ (?:trails|takes|builds))|(?<=\bno)\.)+", text)


def _find(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None

"""The words that headings and titles of hearing tables use, and the ear that they name."""

import re
import unicodedata
from functools import lru_cache

EARS = "left", "right"
BOTH = "both"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EAR_NAMES = {
    "left": _set(
        "left links linkes linker linkeroor gauche izquierdo izquierda sinistro esquerdo esquerda venstre vanster"
    ),
    "right": _set(
        "right rechts rechtes rechter rechteroor droit droite derecho derecha destro direito direita højre høyre hoger"
    ),
    BOTH: _set("both binaural bilateral beide"),
}
# These are initials and ordinary words too, so they name an ear only among words that we know.
_EAR_INITIALS = {"left": _set("l le lt li as og"), "right": _set("r re rt ad od"), BOTH: _set("")}
EAR_HEADINGS = _set("ear ears side ohr seite oor oreille cote oido orecchio ouvido")
FREQUENCY_HEADINGS = _set("f hz khz cf cfs freq freqs frequency frequencies frequenz frequence frequentie frecuencia")
# Rows, and columns, that say something about the table and are no part of it.
SUMMARIES = _set("note notes comment comments remark remarks date age pta average avg mean median sd std total sum")
ASIDES = SUMMARIES | _set("id index unnamed no nr patient listener subject participant name sex tester difference diff")
THRESHOLD_WORDS = _set("threshold thresholds thr thresh htl ac air unaided schwelle horschwelle seuil")
# Words that leave no doubt about whose ear it is.
_PLAIN = (
    EAR_HEADINGS
    | FREQUENCY_HEADINGS
    | THRESHOLD_WORDS
    | _set(
        "db hl dbhl spl dbspl hearing loss level levels value values audiogram audiometry pure tone conduction type "
        "test tested masked unmasked bc bone ucl ull ldl mcl gain gains insertion target targets table input speech "
        "soft medium loud pegel in of for the at only centre center band"
    )
)
# In "dB re ISO 389", "re" means "relative to".
_REFERENCE = re.compile(
    r"(?:(?:(?<=db )|(?<=db hl ))re\b(?=\W*\w)(?!\W*(?:ear|ac|bc|air)\b)|\bre\b(?=\W*(?:iso|ansi|iec|din|normal)))"
    r"(?:\W*(?:iso|ansi|iec|din|normal|audiometric|zero|s?\d+))*",
    re.IGNORECASE,
)
# In running text, such as "P12 (R)" but not "R. Smith".
_LOOSE_INITIALS = re.compile(r"(?<![^\W\d_])(?<!['’])(?:[LRlr][Tt]?|[LR]E|A[DS]|O[DG]|[lr]e ear)(?![^\W_]|[.'’])")
# As in "level re threshold" and "as tested", where they are no initials.
_IN_A_PHRASE = re.compile(r"(?<=\w )re(?= \w)|\b[Aa]s(?= \w)")
# One ear, also in languages whose left and right we do not know. "Real-ear gain" is of no one ear.
_AN_EAR = re.compile(
    r"(?i)(?<![^\W\d_])(?<!real.)(?:ear|ohr|oor|oreille|o[ií]do|orecchio|ouvido|öra|øre|korva|ucho|fül|kulak|[ву]?ухо|αυτί)"
    r"(?![^\W\d_])|[耳귀]"
)


def without_reference(text: str) -> str:
    return _REFERENCE.sub(" ", text.replace("_", " "))


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    """In lower case, without accents, numbers or the name of a reference."""
    text = without_reference(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)).lower()  # LeftEar is two words
    text = re.sub(r"\b(left|right)(?=ear|db|hl|ac|bc|thr)", r"\1 ", text)
    text = re.sub(r"\b[xg](?=\d)", "", text)  # R writes the heading 500 as X500, and G50 is a gain at 50 dB
    text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return tuple(re.findall(r"\b[lr]\d+|[^\W\d]+", text))  # L0001 is a listener, and no left ear


def is_plain(text: str) -> bool:
    return _PLAIN.issuperset(words(text))


def is_only_an_ear(text: str) -> bool:
    """Such as "Left ear" or "Ear: R"."""
    rest = set(words(text)) - _PLAIN
    return bool(rest) and any(rest <= _EAR_NAMES[ear] | _EAR_INITIALS[ear] for ear in _EAR_NAMES)


def ears_in(text: str) -> set[str]:
    """Which of "left", "right" and "both" a heading or a cell names."""
    found = set(words(text)) - {word.lower() for word in _IN_A_PHRASE.findall(text)}
    initials_count = not found.difference(_PLAIN, *_EAR_NAMES.values(), *_EAR_INITIALS.values())
    return {ear for ear in _EAR_NAMES if found & _EAR_NAMES[ear] or (initials_count and found & _EAR_INITIALS[ear])}


def asks_for_the_ear(heading: str) -> bool:
    """Such as "Ear", "Test ear" or "L/R"."""
    found = set(words(heading)) - {"test", "tested"}
    return (bool(found) and found <= EAR_HEADINGS) or found - EAR_HEADINGS in ({"l", "r"}, set(EARS))


def _states_the_ear(title: str) -> bool:
    """As "Left" and "Patient 12, left ear" do, but not "L-12" or "Better ear: left"."""
    if is_only_an_ear(title) and not re.search(r"\d", title):
        return True
    phrases = re.split(r"[,;()]| - |(?<=\d)[: ]", title)
    return any(is_only_an_ear(phrase) and EAR_HEADINGS.intersection(words(phrase)) for phrase in phrases)


def ear_of_captions(titles: list[str], notes: list[str]) -> str:
    """The ear of a table whose cells name none. A title may name it; any other mention of an ear is refused."""
    named = {}
    for caption in titles + notes:
        initials = _LOOSE_INITIALS.findall(without_reference(caption))
        ears = ears_in(caption).union(*map(ears_in, initials))
        if not ears and not _AN_EAR.search(caption):
            continue
        if len(ears) != 1 or caption not in titles or not _states_the_ear(caption):
            raise ValueError(f"{caption!r} mentions an ear, but the table's own headings do not say which ear it is")
        named[ears.pop()] = caption
    if len(named) > 1:
        raise ValueError(f"its titles name different ears: {' and '.join(map(repr, named.values()))}")
    return next(iter(named), BOTH)

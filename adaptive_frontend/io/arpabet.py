"""ARPAbet, the phone names of TIMIT and the CMU dictionary, and how to tell it from other alphabets."""

import re
from collections.abc import Iterable

_MEMBERS = {
    "vowels": "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h",
    "semivowels": "l r w y hh hv el",
    "nasals": "m n ng em en eng nx",
    "fricatives": "s sh z zh f th v dh",
    "affricates": "jh ch",
    "stops": "b d g p t k dx q",
}
CLASS_OF = {phone: name for name, phones in _MEMBERS.items() for phone in phones.split()}
CLASSES = tuple(_MEMBERS)
CLOSURES = {f"{stop}cl" for stop in "bdgptk"}
PAUSES = {"sil", "sp", "spn", "unk", "h#", "pau", "epi", "<p:>"}  # aligners use these with any alphabet
_EVENT = re.compile(r"[<\[{(].+|[A-Za-z_]{4,}")  # such as <noise> or "breath", which belong to no alphabet
_VOWELS_PER_STRAY = 3  # ARPAbet labels may hold a few other names; another alphabet has one in every syllable


def arpabet_name(name: str) -> str:
    """In lower case and without its stress mark, if it is an ARPAbet name. Otherwise as it is."""
    plain = re.sub(r"[012]$", "", name.lower())
    return plain if plain in CLASS_OF or plain in CLOSURES else name


def is_arpabet(names: Iterable[str]) -> bool:
    """Of a recording's labels together. Single letters say little: SAMPA's S is not s, and IPA's y is a vowel."""
    phones = [name for name in names if name.lower() not in PAUSES and not _EVENT.fullmatch(name)]
    known = [plain for plain in map(arpabet_name, phones) if plain in CLASS_OF or plain in CLOSURES]
    if strays := len(phones) - len(known):
        return sum(CLASS_OF.get(name) == "vowels" for name in known) >= _VOWELS_PER_STRAY * strays
    return any(len(name) > 1 for name in known) or all(name.islower() and name not in "yq" for name in phones)

"""Rare variants of a common spelling."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

_COMMON, _RARER = 20, 20
"""A common spelling has so many rows, and so many times as many as a variant."""
_SHORTEST_TYPO, _SHORTEST_MISREAD = 6, 10
"""Shorter words differ by chance: by a letter more, or, as Iceland and Ireland, by another one."""


def variants(counts: Mapping[str, int]) -> dict[str, str]:
    """Each variant, with the spelling that it stands for."""
    common = sorted((it for it in counts if counts[it] >= _COMMON), key=counts.__getitem__)
    plain = {_plain(it): it for it in common}
    typos = {typo: it for it in common for typo in _typos(_plain(it))}
    found = {}
    for text, count in counts.items():
        own = _plain(text)
        near = [plain.get(own), typos.get(own), *(plain.get(it) for it in _shortened(own))]
        near += [typos.get(it) for it in _masked(own)]
        for usual in near:
            if usual and counts[usual] >= _RARER * count:
                found[text] = usual
                break
    return found


def _plain(text: str) -> str:
    """Without case, accents, and the marks between words. A sign, as in A-, stays."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    letters = re.sub("[\u0300-\u036f]", "", letters)
    return re.sub(r"(?<=[^\W\d])[\s_.'’-]+(?=[^\W\d])", "", letters)


def _typos(word: str) -> Iterator[str]:
    yield from _shortened(word)
    yield from _masked(word)
    for at in _inner_places(word, _SHORTEST_TYPO):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _shortened(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1 :] for at in _inner_places(word, _SHORTEST_TYPO))


def _masked(word: str) -> Iterator[str]:
    return (f"{word[:at]}\0{word[at + 1 :]}" for at in _inner_places(word, _SHORTEST_MISREAD))


def _inner_places(word: str, shortest: int) -> range:
    """A first or last letter often tells two things apart, and so does any digit."""
    return range(1, len(word) - 1) if len(word) >= shortest and word.isalpha() else range(0)

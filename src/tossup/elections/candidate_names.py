"""Parsing of candidates' names, and matching of different spellings of one name.

The name libraries are imported on first use, because most comparisons are decided without them.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from tossup.errors import TossupError

if TYPE_CHECKING:
    from nicknames import NickNamer

_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
_SURNAME_PARTICLES = {"van", "von", "de", "del", "la", "st."}
# The full names of the nicknames that the `nicknames` package lacks.
_ADDITIONAL_FULL_NAMES = {
    "beto": {"robert", "roberto", "alberto"},
    "chuy": {"jesus"},
    "katie": {"katherine", "kathryn", "kathleen"},
    "lou": {"luis"},
    "steven": {"stephen"},
    "tammy": {"tamara"},
    "ted": {"rafael"},
}
# Nicknames that do not derive from a given name, and so are no evidence of another person.
_UNRELATED_NICKNAMES = frozenset(
    {"bo", "bud", "buddy", "butch", "chip", "dutch", "mac", "skip", "tripp", "trey"}
)
_MIN_STEM_LENGTH = 4  # of a shortened given name with a new ending, as in "Terr(i)"
_MIN_MISSPELLED_LENGTH = 5  # A shorter word is one edit away from too many other names.
_MIN_TWICE_MISSPELLED_LENGTH = 9

_ANNOTATION = re.compile(r"\(.*?\)|\[.*?\]")  # a party label or a footnote mark
_TITLE_OR_DEGREE = re.compile(
    r"^(?:(?!st\.)[a-z]{2,4}\.|senator|governor|congress\w+|representative|president|mayor) .*\w"
    r"|[, ](?:m\.?d|ph\.?d|esq)\.?$"
)
_ACCENT_OR_APOSTROPHE = re.compile(r"[\u0300-\u036f'\u2019]")
_WORD = re.compile(r"[^\W_]+")
_DOUBLED_LETTER = re.compile(r"(.)(?=\1)")
_JOINED_INITIALS = re.compile(r"[^aeiouy]{2}|.j")  # as in "JD Vance"


@dataclass(frozen=True)
class CandidateName:
    """A name in normal form: lower case, without titles, accents or punctuation.

    Attributes:
        given_names: The words before the surname, any of which may be an initial.
        surname: The last word other than a suffix.
        suffix: A generational suffix such as "jr", or "".
    """

    given_names: tuple[str, ...]
    surname: str
    suffix: str

    @classmethod
    @lru_cache(maxsize=20_000)
    def parse(cls, text: str) -> "CandidateName":
        """Parse a name.

        Args:
            text: A name such as "Joseph R. Biden Jr.", "Sen. Ossoff", "Biden, Joe" or "BIDEN (D)".

        Returns:
            The normalized name. Any part that `text` lacks is empty.
        """
        normalized = _normalize_name(text)
        if _TITLE_OR_DEGREE.search(normalized):
            normalized = _remove_titles(normalized)
        words = [word for part in reversed(normalized.split(",")) for word in _WORD.findall(part)]
        suffix = "".join(word for word in words if word in _SUFFIXES)
        *given_names, surname = [word for word in words if word not in _SUFFIXES] or [""]
        if given_names and _JOINED_INITIALS.fullmatch(given_names[0]):
            given_names[:1] = given_names[0]
        return cls(tuple(given_names), surname, suffix)

    def is_compatible(self, other: "CandidateName") -> bool:
        """Test whether two names could denote one person.

        A name may omit its given names or its suffix, and use an initial, a nickname or a middle
        name. If both have a given name, the surname may be misspelled or lack its second part.

        Args:
            other: The name to compare with.

        Returns:
            True for Joe Biden and Joseph Biden Jr., or Jon Ossoff and Jon Osoff. False for
            relatives, such as Dale and Daniel Kildee, or John H. and John E. Sununu.
        """
        if self.suffix and other.suffix and self.suffix != other.suffix:
            return False
        if not self.given_names or not other.given_names:
            return self.surname == other.surname
        if self.surname == other.surname:
            return _are_given_names_compatible(self.given_names, other.given_names)
        first, other_first = self.given_names[0], other.given_names[0]
        if first[0] != other_first[0] or min(len(first), len(other_first)) == 1:
            return False
        # Surnames are compared first, because comparing given names may load the nicknames.
        return (
            self.surname in other.given_names[1:]
            or other.surname in self.given_names[1:]
            or self.surname == other.given_names[-1] + other.surname
            or other.surname == self.given_names[-1] + self.surname
            or is_misspelling(self.surname, other.surname, min_length=0)
        ) and _is_same_given_name(first, other_first)

    def is_possibly_same(self, other: "CandidateName") -> bool:
        """Test whether two names denote one person, given that they are of one party and seat.

        Args:
            other: The name to compare with.

        Returns:
            Whether the names are compatible, or nothing shows them to be two people's: a
            word is misspelled, or a given name is an initial or a nickname such as Buddy.
        """
        if self.is_compatible(other):
            return True
        if not self.given_names or not other.given_names:
            return self.surname != other.surname and is_misspelling(self.surname, other.surname)
        first, other_first = self.given_names[0], other.given_names[0]
        if self.surname != other.surname:
            # Doubled letters are the usual error, as in "Osof" for "Ossoff".
            surnames = (_DOUBLED_LETTER.sub("", name.surname) for name in (self, other))
            return first == other_first and is_misspelling(*surnames, min_length=0)
        # In a short name, a substituted letter makes another name, as in Mark and Mary.
        is_substitution = len(first) == len(other_first) and set(first) != set(other_first)
        if (
            first != other_first
            and not is_substitution
            and is_misspelling(first, other_first, min_length=0)
        ):
            return True
        return any(
            name.given_names[0] in _UNRELATED_NICKNAMES or max(map(len, name.given_names)) == 1
            for name in (self, other)
        )


def is_same_person(first: str, second: str) -> bool:
    """Test whether the unparsed names `first` and `second` are compatible."""
    return CandidateName.parse(first).is_compatible(CandidateName.parse(second))


def is_misspelling(first: str, second: str, *, min_length: int = _MIN_MISSPELLED_LENGTH) -> bool:
    """Test whether two words differ by no more than a typing error, or two in a long word.

    Args:
        first, second: The words, in lower case.
        min_length: The length that the longer word must have.

    Returns:
        Whether their edit distance, in which a transposition is one edit, is within that bound.
    """
    length = max(len(first), len(second))
    max_distance = 2 if length >= _MIN_TWICE_MISSPELLED_LENGTH else 1
    if length < min_length or len(set(first) ^ set(second)) > 2 * max_distance:
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(first, second) <= max_distance


def list_name_words(text: str) -> list[str]:
    """List the normalized words of a name, which include its `CandidateName.surname`."""
    return _WORD.findall(_normalize_name(text))


def _normalize_name(text: str) -> str:
    """Convert a name to lower case, without annotations, accents or apostrophes."""
    normalized = unicodedata.normalize("NFKD", _ANNOTATION.sub("", text).strip().casefold())
    return _ACCENT_OR_APOSTROPHE.sub("", normalized)


def _remove_titles(text: str) -> str:
    """Remove the titles and degrees from a name, keeping any generational suffix."""
    import nameparser

    name = nameparser.parse(text)
    suffixes = _SUFFIXES.intersection(_WORD.findall(name.suffix))
    return " ".join([name.given, name.middle, name.nickname, name.family, *sorted(suffixes)])


def _are_given_names_compatible(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Compare the first names and middle initials, or else a first name with a middle name."""
    if _is_same_given_name(first[0], second[0]):
        middles = "".join(first[1:]), "".join(second[1:])
        return middles[0] == middles[1] or any(len(middle) != 1 for middle in middles)
    return any(
        min(len(names[0]), len(middle)) > 1 and _is_same_given_name(names[0], middle)
        for names, other_names in ((first, second), (second, first))
        for middle in other_names[1:]
    )


@lru_cache(maxsize=20_000)
def _is_same_given_name(first: str, second: str) -> bool:
    """Return whether one given name is an initial, short form, nickname or typo of the other."""
    short, long = sorted((first, second), key=len)
    stem = short.rstrip("eiy")
    if long.startswith(short) or (len(stem) >= _MIN_STEM_LENGTH and long.startswith(stem)):
        return True
    if len(short) == 1:
        return any(name.startswith(short) for name in _find_full_names(long))
    return not _find_full_names(short).isdisjoint(_find_full_names(long)) or is_misspelling(
        short, long
    )


def _find_full_names(given_name: str) -> set[str]:
    """Find the names of which `given_name` is a nickname. The result includes `given_name`."""
    full_names = _load_nicknames().canonicals_of(given_name)
    return {given_name, *full_names, *_ADDITIONAL_FULL_NAMES.get(given_name, ())}


@cache
def _load_nicknames() -> "NickNamer":
    from nicknames import NickNamer

    return NickNamer()


def find_nominee_side(text: str, nominees: Iterable[tuple[str, str | None]]) -> str:
    """Find the side of the nominee whom a name denotes.

    Args:
        text: The name to look up.
        nominees: (side, name) pairs. A name is None if the side has no nominee.

    Returns:
        The side, or "" if `text` matches no nominee or matches nominees of both sides.
    """
    parsed_name = CandidateName.parse(text)
    sides = {
        side
        for side, name in nominees
        if name is not None and CandidateName.parse(name).is_compatible(parsed_name)
    }
    return sides.pop() if len(sides) == 1 else ""


def extract_surname(text: str) -> str:
    """Extract a surname in its original spelling, for display.

    Args:
        text: A full name.

    Returns:
        The surname with any particles, such as "Van Hollen", or `text` if no word matches.
    """
    surname = CandidateName.parse(text).surname
    words = text.replace(",", " ").split()
    for surname_index, word in enumerate(words):
        if CandidateName.parse(word).surname == surname:
            start_index = surname_index
            while start_index > 1 and words[start_index - 1].casefold() in _SURNAME_PARTICLES:
                start_index -= 1
            return " ".join(words[start_index : surname_index + 1])
    return text


def find_name_variants(candidate: str, texts: Iterable[str]) -> set[str]:
    """Find the spellings that denote a candidate.

    A spelling may omit the candidate's suffix but not add one: Donald Trump Jr. is not Donald
    Trump.

    Args:
        candidate: The candidate's full name or surname.
        texts: The spellings to search.

    Returns:
        The matching elements of `texts`.

    Raises:
        TossupError: If `candidate` is only a surname, and several people in `texts` have it.
    """
    target = CandidateName.parse(candidate)
    compatible_names = {
        text: name for text in texts if target.is_compatible(name := CandidateName.parse(text))
    }
    variants = {
        text for text, name in compatible_names.items() if name.suffix in ("", target.suffix)
    }
    if not target.given_names and not target.suffix:
        # A surname alone denotes whoever has it, provided that this is one person.
        variants = variants or set(compatible_names)
        names = [compatible_names[text] for text in variants]
        if not all(first.is_compatible(second) for first in names for second in names):
            raise TossupError(
                f"The surname {candidate!r} is ambiguous: it matches {sorted(variants)}. "
                "Give the full name in `matchup` or `races`."
            )
    return variants

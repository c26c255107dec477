"""The audiences of a forecast's notes in summary.json."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from tossup.forecasts.notes import Note, to_note
from tossup.formatting import BACKTICKED_TEXT

# These match the wording of the versions that saved no audiences, and so never change.
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.?!])\s+(?=[A-Z`'])")
_LEGACY_OPERATOR_SENTENCE = re.compile(
    r"^(Add|Check|Choose|Correct|Edit|Give|Pass|Remove|Rerun|Run|See|Set|Supply|To|Use|Write)\b"
    r"|`|(?<![\w-])--[a-z]|\w\.(csv|tsv|txt|xlsx?|ods|json|parquet|zip|gz)\b"
)
_LEGACY_CAPTION = re.compile(r"Given |Changed with |Assumed: |The newest poll ")


def encode_audiences(notes: Iterable[str]) -> dict[str, dict[str, str]]:
    """Encode the `reader_text` and `caption` of each of `notes`, by its full text."""
    return {
        str(note): {"reader_text": note.reader_text, "caption": note.caption}
        for note in map(to_note, notes)
    }


def decode_notes(summary: Mapping[str, Any]) -> tuple[str, ...]:
    """Decode the notes of `summary`, inferring the audience of any that has none saved."""
    audiences = summary.get("note_audiences", {})
    return tuple(
        Note(text, reader_text=audiences[text]["reader_text"], caption=audiences[text]["caption"])
        if text in audiences
        else _infer_audience(text)
        for text in summary["notes"]
    )


def _infer_audience(text: str) -> Note:
    first, *others = _SENTENCE_BOUNDARY.split(text)
    is_caption = _LEGACY_CAPTION.match(first)
    if _LEGACY_OPERATOR_SENTENCE.search(first) and not is_caption:
        return Note(text)
    first = BACKTICKED_TEXT.sub(lambda match: match[1].replace("_", " "), first)
    others = [sentence for sentence in others if not _LEGACY_OPERATOR_SENTENCE.search(sentence)]
    return Note(text, reader_text=" ".join([first, *others]), caption=first if is_caption else "")

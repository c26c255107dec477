"""The audience of a forecast's notes.

The operator is whoever ran the forecast, and gets every note in full. The readers of its page get
nothing about the operator's files and options. A note that is a plain string is for both.
"""

from collections.abc import Iterable


class Note(str):
    """The operator's text of a note, with the part of it that is for readers.

    Attributes:
        reader_text: What a page shows, or "" if the note is only for the operator.
        caption: What a chart or table repeats when it is saved alone, because it changes what the
            odds mean; or "".
    """

    reader_text: str
    caption: str

    def __new__(cls, text: str, *, reader_text: str = "", caption: str = "") -> "Note":
        """Create a note, which by default is only for the operator."""
        note = super().__new__(cls, text)
        note.reader_text, note.caption = reader_text, caption
        return note


def to_note(text: str) -> Note:
    """Return `text` if it is a Note, and otherwise a Note that is for everyone."""
    return text if isinstance(text, Note) else Note(text, reader_text=text)


def add_advice(text: str, advice: str) -> Note:
    """Build a note whose `text` is for everyone, and whose `advice` is for the operator."""
    return Note(f"{text} {advice}", reader_text=text)


def build_caption_note(text: str) -> Note:
    """Build a note that is for everyone, and that a saved chart or table repeats."""
    return Note(text, reader_text=text, caption=text)


def restrict_to_operator(texts: Iterable[str]) -> list[str]:
    """Mark `texts`, such as the notes on reading a file, as only for the operator."""
    return [Note(text) for text in texts]

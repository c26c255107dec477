"""Rejection of a text file that no single encoding reads correctly."""

import codecs
import re

from tossup.errors import TossupError

# UTF-8 for an accented letter, a punctuation mark or a byte-order mark. In Windows-1252 these are
# sequences such as "Ã©", which real text does not have.
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xef\xbb\xbf")


def check_single_encoding(content: bytes, name: str) -> None:
    """Raise TossupError if `content` has UTF-8 sequences and also a byte that is invalid in UTF-8.

    Args:
        content: The bytes of a text file.
        name: The name of the source in messages.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if _UTF8_SEQUENCE.search(content):
            lines = content[: error.start + 1].splitlines()
            raise TossupError(
                f"{name}, line {len(lines)}: the file is in UTF-8, but the byte "
                f"0x{content[error.start]:02X} after {lines[-1][:-1].decode()[-20:]!r} is not. "
                "Retype or delete that character."
            ) from None

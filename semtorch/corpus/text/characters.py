"""Text as an array of code points, for edits that would be slow one character at a time."""

import numpy as np


def to_codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def to_text(codes: np.ndarray) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def is_han(codes: np.ndarray) -> np.ndarray:
    return (
        ((codes >= 0x3400) & (codes < 0xA000))
        | ((codes >= 0xF900) & (codes < 0xFB00))
        | ((codes >= 0x20000) & (codes < 0x40000))
    )


_NARROWED = np.zeros(0x60, bool)
_NARROWED[[code - 0x20 for code in range(0x21, 0x7F) if chr(code).isalnum() or chr(code) in ".%&#+@_/"]] = True


def narrow(codes: np.ndarray) -> np.ndarray:
    """Full-width letters, digits and the signs among them become ASCII. Chinese punctuation stays.

    >>> to_text(narrow(to_codes("ＧＤＰ增长７．５％，好")))
    'GDP增长7.5%，好'
    """
    wide = np.flatnonzero((codes >= 0xFF00) & (codes < 0xFF60))
    codes = codes.copy()
    codes[wide[_NARROWED[codes[wide] - 0xFF00]]] -= 0xFEE0
    return codes

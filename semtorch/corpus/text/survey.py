"""One quick look at each text's bytes, which says whether it needs cleaning or Chinese word segmentation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from semtorch.jit import compiled

_SPACED = 0.25  # of Chinese characters follow a space: near .5 in tokenized text, and under .15 in running text
_ENOUGH_HAN = 50  # a shorter text cannot tell, and goes with the others
_TELLING_BYTES = np.isin(np.arange(256), list(b".@/\r\n\x82")).astype(np.uint64)
_ENDS_OF_DOMAINS = np.array([int.from_bytes(end) for end in (b"com", b"org", b"net", b"gov", b"edu")])
_LEAST_OPEN_BLANKS = 3
_OPEN_BLANKS = 0.5  # their share of a text's line breaks


class Survey(NamedTuple):
    suspect: np.ndarray  # counts by text: bytes that may be markup, entities or control characters
    han: np.ndarray
    han_after_space: np.ndarray
    kana_and_hangul: np.ndarray

    def chinese(self) -> np.ndarray:
        """Japanese and Korean have Chinese characters too."""
        return self.kana_and_hangul < 0.2 * self.han

    def unspaced_chinese(self) -> np.ndarray:
        usual = self.han_after_space.sum() < _SPACED * self.han.sum()
        return self.chinese() & np.where(self.han >= _ENOUGH_HAN, self.han_after_space < _SPACED * self.han, usual)


class Typography(NamedTuple):
    links: np.ndarray  # counts by text: what may be part of a web or mail address
    odd_breaks: np.ndarray  # carriage returns, and line-end hyphens other than "-"
    breaks: np.ndarray  # runs of line breaks
    open_blanks: np.ndarray  # blank lines that no punctuation comes before
    stops: np.ndarray

    def double_spaced(self) -> np.ndarray:
        """Blank lines between unpunctuated headings or verses are real. In running prose they are not."""
        enough = np.maximum(_LEAST_OPEN_BLANKS, _OPEN_BLANKS * self.breaks)
        return (self.open_blanks >= enough) & (self.stops > 0)


def bytes_of(texts: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes of all texts, and where each starts."""
    _, offsets, data = texts.buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1)


def survey(texts: pa.LargeStringArray) -> Survey:
    return Survey(*_survey(*bytes_of(texts)))


def typography(texts: pa.LargeStringArray) -> Typography:
    return Typography(*_typography(*bytes_of(texts), _TELLING_BYTES, _ENDS_OF_DOMAINS))


@compiled
def _typography(data: np.ndarray, offsets: np.ndarray, telling: np.ndarray, domains: np.ndarray) -> np.ndarray:
    counts = np.zeros((5, len(offsets) - 1), np.int64)
    for index in range(len(offsets) - 1):
        text = data[offsets[index] : offsets[index + 1]]
        places = np.empty(len(text) + 1, np.uint32)
        found = np.uint64(0)
        for place in range(np.uint64(3), np.uint64(len(text))):  # without a branch, since few bytes are telling
            places[found] = place
            found += telling[text[place]]
        for place in places[:found].astype(np.int64):
            byte = text[place]
            last_three = (np.int64(text[place - 3]) << 16) | (np.int64(text[place - 2]) << 8) | text[place - 1]
            if byte == ord("."):
                counts[4, index] += 1
                if place + 3 < len(text) and text[place + 1] >= 97:
                    following = (np.int64(text[place + 1]) << 16) | (np.int64(text[place + 2]) << 8) | text[place + 3]
                    counts[0, index] += last_three == 0x777777 or text[place + 3] == ord("/") or following in domains
            elif byte == ord("@") or (byte == ord("/") and last_three & 0xFFFF == 0x3A2F):  # ://
                counts[0, index] += 1
            elif byte == 0x82:
                counts[4, index] += last_three & 0xFFFF == 0xE380  # 。
            elif byte == 13:
                counts[1, index] += 1
            elif byte == 10:
                _count_break(text, place, counts[:, index])
    return counts


@compiled
def _count_break(text: np.ndarray, place: int, counts: np.ndarray) -> None:
    """Only the first line break after some text counts."""
    last = place - 1
    following = place + 1
    while last > 2 and text[last] in (32, 9, 13):
        last -= 1
    if text[last] == 10:
        return
    while following < len(text) - 1 and text[following] in (32, 9, 13):
        following += 1
    ending = (np.int64(text[last - 2]) << 16) | (np.int64(text[last - 1]) << 8) | text[last]
    counts[1] += ending & 0xFFFF in (0xC2AC, 0xC2AD) or ending in (0xE28090, 0xE28091, 0xE2B897)
    counts[2] += 1
    in_a_word = text[last] >= 97 and not 0xE20000 <= ending < 0xE40000 and ending >> 8 != 0xEFBC  # not punctuation
    blank = following < len(text) and text[following] == 10
    counts[3] += blank and (in_a_word or text[last] in (44, 45))


@compiled
def _survey(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.zeros((4, len(offsets) - 1), np.int64)
    for index in range(len(offsets) - 1):
        text = data[offsets[index] : offsets[index + 1]]
        suspect = 0
        wide = 0
        for place in range(len(text)):  # without branches, so that it runs on many bytes at once
            byte = text[place]
            suspect += (byte < 9) | ((byte > 13) & (byte < 32)) | (byte == 38) | (byte == 60) | (byte == 127)
            wide += (byte == 0xC2) | (byte >= 0xE3)
        for place in range(len(text) - 1 if wide else 0):
            byte = text[place]
            second = text[place + 1]
            if byte == 0xC2:
                suspect += second < 0xA0
            elif 0xE4 <= byte <= 0xE9 or (byte == 0xE3 and second >= 0x90) or (byte == 0xF0 and second >= 0xA0):
                after_wide_space = place >= 3 and text[place - 3] == 0xE3 and text[place - 2] == text[place - 1] == 0x80
                counts[1, index] += 1
                counts[2, index] += after_wide_space or (place > 0 and (text[place - 1] == 32 or text[place - 1] == 9))
            elif (byte == 0xE3 and 0x81 <= second <= 0x83) or 0xEA <= byte <= 0xED:
                counts[3, index] += 1
        counts[0, index] = suspect
    return counts

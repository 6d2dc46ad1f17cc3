"""One quick look at each text's bytes, which says whether it needs cleaning or Chinese word segmentation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from semtorch.jit import compiled

_SPACED = 0.25  # of Chinese characters follow a space: near .5 in tokenized text, and under .15 in running text
_ENOUGH_HAN = 50  # a shorter text cannot tell, and goes with the others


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


def bytes_of(texts: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes of all texts, and where each starts."""
    _, offsets, data = texts.buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1)


def survey(texts: pa.LargeStringArray) -> Survey:
    return Survey(*_survey(*bytes_of(texts)))


@compiled
def _survey(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.zeros((4, len(offsets) - 1), np.int64)
    for index in range(len(offsets) - 1):
        text, suspect, wide = data[offsets[index] : offsets[index + 1]], 0, 0
        for place in range(len(text)):  # without branches, so that it runs on many bytes at once
            byte = text[place]
            suspect += (byte < 9) | ((byte > 13) & (byte < 32)) | (byte == 38) | (byte == 60) | (byte == 127)
            wide += (byte == 0xC2) | (byte >= 0xE3)
        for place in range(len(text) - 1 if wide else 0):
            byte, second = text[place], text[place + 1]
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

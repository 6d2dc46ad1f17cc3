"""Whether a corpus mixes traditional and simplified Chinese."""

import numpy as np

from semtorch.corpus.text.chinese import script_of
from semtorch.jit import compiled

_IN_A_DOCUMENT = 0.2  # of its telling words; fewer are stray characters
_IN_THE_CORPUS = 0.002


def mixes_scripts(forms: list[str], tokens: np.ndarray, document_offsets: np.ndarray) -> bool:
    scripts = np.sign([0 if form < "\u3400" else sum(map(script_of, form)) for form in forms]).astype(np.int8)
    if not scripts.min() < 0 < scripts.max():
        return False
    counts = _count_scripts(scripts, tokens, document_offsets)[:, [0, 2]]
    written_in = (counts * (counts >= _IN_A_DOCUMENT * counts.sum(axis=1, keepdims=True))).sum(axis=0)
    return bool(written_in.min() > _IN_THE_CORPUS * written_in.sum())


@compiled
def _count_scripts(scripts: np.ndarray, tokens: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(offsets) - 1, 3), np.int64)
    for document in range(len(counts)):
        for token in tokens[offsets[document] : offsets[document + 1]]:
            counts[document, scripts[token] + 1] += 1
    return counts

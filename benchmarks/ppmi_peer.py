"""PPMI with SciPy's sparse matrices."""

import numpy as np
from scipy import sparse


def scipy_ppmi(words, sentence_lengths, size, window=5):
    """`words` has an id below `size` for each token, or -1 for a rare one."""
    sentences = np.repeat(np.arange(len(sentence_lengths)), sentence_lengths)
    words, sentences, shape = words[words >= 0], sentences[words >= 0], (size, size)
    counts = sparse.csr_array(shape, dtype=np.float32)
    for gap in range(1, window + 1):
        same = sentences[gap:] == sentences[:-gap]
        counts += sparse.csr_array((np.ones(same.sum(), np.float32), (words[gap:][same], words[:-gap][same])), shape)
    counts = (counts + counts.T).tocoo()
    totals = np.bincount(counts.row, counts.data)
    contexts = totals**0.75 / (totals**0.75).sum()
    counts.data = np.log(counts.data / totals[counts.row] / contexts[counts.col]).clip(min=0).astype(np.float32)
    counts.eliminate_zeros()
    return counts.tocsr()

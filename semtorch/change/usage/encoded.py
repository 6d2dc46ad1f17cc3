"""The same steps for uses whose vectors come from an encoder."""

import numpy as np
import pandas as pd

from semtorch.change.significance.units import Units
from semtorch.change.usage.space import find_styles, sum_by_unit
from semtorch.vectors.usages import Usages

_WORDS_FOR_STYLE = 30  # the mean of fewer would carry one word's change into the others


def encoded_styles(usages: Usages, units: Units) -> np.ndarray:
    """(units, dim), from the ordinary words where there are any, and else from the targets."""
    witnesses = usages.reference or usages
    slot, words = pd.factorize(witnesses.uses["word"])
    if len(words) < _WORDS_FOR_STYLE:
        return np.zeros((len(units), usages.vectors.shape[1]), np.float32)
    vectors = usages.standardised(witnesses.vectors) if usages.reference else usages.normalized
    return find_styles(
        sum_by_unit(vectors, slot, len(words), units.of_document[witnesses.uses["document"]], len(units))
    )

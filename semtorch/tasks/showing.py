"""Tables and sentences as text for a terminal."""

import pandas as pd

_SENTENCE_SIDE = 90


def as_text(table: pd.DataFrame) -> str:
    known = table.astype(object).where(table.notna(), float("nan")).infer_objects()
    known = known.assign(**{name: table[name].astype("string").fillna("") for name in table.select_dtypes("Int64")})
    with pd.option_context("display.unicode.east_asian_width", True):
        return known.to_string(index=False, float_format="{:.3f}".format, na_rep="")


def word_lists(table: pd.DataFrame, column: str) -> str:
    """A line for each word and period."""
    several = table["word"].nunique() > 1
    ranked = table.dropna(subset="rank")
    lists = ranked.groupby(["word", "period"], sort=False)[column].agg(", ".join)
    lines = [
        f"{word}, {period}: {words}" if several else f"{period}: {words}" for (word, period), words in lists.items()
    ]
    return "\n".join(lines) or "None."


def sentences(table: pd.DataFrame) -> str:
    return "\n".join(
        f"{date if isinstance(date, str) else period}: {left[-_SENTENCE_SIDE:]}[{match}]{right[:_SENTENCE_SIDE]}"
        for date, period, left, match, right in table[["date", "period", "left", "match", "right"]].to_numpy()
    )

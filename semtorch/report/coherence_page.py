"""coherence.html: a page without a script, which holds its own figures."""

import base64
import io
from html import escape

import pandas as pd

from semtorch.report.figures import plot
from semtorch.report.page import asset

_READING = (
    "A projection is the share of the documents with a word that also have the term. Each source's projections are "
    "scaled to length 1 and then compared. Two sources agree if the 95% interval of their correlation lies above 0, "
    "and disagree if it lies below. The interval treats the words as a sample; rare words also blur a correlation "
    "towards 0. Search services differ in stemming and in what they index, which alone makes their projections differ."
)


def coherence_page(sections: dict[str, tuple[str, list[pd.DataFrame]]], notes: list[str]) -> str:
    """Each term has its statement, and the tables to draw."""
    parts = [f"<p>{_READING}</p>", *(f'<p class="warning">{escape(note)}</p>' for note in notes)]
    for term, (statement, drawn) in sections.items():
        parts.append(f'<section class="prose"><h2>{escape(term)}</h2><p>{escape(statement)}</p></section>')
        for table in drawn:
            plot(table).savefig(image := io.BytesIO(), format="png", dpi=110)
            data = base64.b64encode(image.getvalue()).decode()
            parts.append(
                f'<p><img alt="{table.attrs["kind"]}" style="max-width: 100%" src="data:image/png;base64,{data}">'
            )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Do the sources agree?</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<style>{asset('page.css')}</style><h1>Do the sources agree?</h1>\n" + "\n".join(parts)
    )

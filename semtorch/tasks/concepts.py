"""The other tasks on a base of conceptual vectors."""

from typing import Any

import pandas as pd

from semtorch.concepts.base import Base
from semtorch.concepts.functions import STATED, learn_function, stated_pairs
from semtorch.concepts.senses import judge_on_examples
from semtorch.corpus.readers.sources import read_table
from semtorch.errors import SemtorchError
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

# The slides' own figures, from a French thesaurus.
_DISTANCES = {"anteater": 0, "animal": 0.45, "train": 1.18, "mammal": 0.36, "quadruped": 0.42, "ant": 0.26}
_MANTI = {
    ("EXISTENCE", "INEXISTENCE"): 0.03,
    ("existence", "nonexistence"): 0.44,
    ("EXISTENCE", "VEHICLE"): 1.45,
    ("existence", "car"): 1.06,
    ("VEHICLE", "VEHICLE"): 0.006,
    ("car", "car"): 0.407,
}


def concepts(base: Base, word: str | None = None, context: str | None = None, topn: int = 10) -> Result:
    """The strongest concepts and the nearest words of a word or a text."""
    if not word:
        raise SemtorchError("task=concepts needs task.word, which may also be a text or a CONCEPT.")
    item: Any = word if context is None else base.in_context(word, context)
    table = base.concepts(item, topn)
    near = base.nearest(item, topn)
    table.attrs["title"] = word[:60] + (f", with {context}" if context else "")
    shown = f"{as_text(table)}\n\nNearest: {', '.join(near['word'])}"
    return Result(
        "concepts",
        {"concepts": table["concept"].tolist()},
        table,
        {"nearest": near},
        shown=shown,
        drawn={"concepts": table},
    )


def senses(base: Base, word: str | None = None, sentence: str | None = None, pos: str | None = None) -> Result:
    """A word's sense in a sentence; with neither, the accuracy on the dictionary's examples."""
    if bool(word) != bool(sentence):
        raise SemtorchError("task=senses needs both task.word and task.sentence, or neither.")
    if word and sentence:
        table = base.disambiguate(word, sentence, pos)
        return Result(
            "senses",
            {"definition": table["definition"][0]},
            table,
            shown=as_text(table.head(5).assign(definition=table["definition"].str[:80])),
        )
    table = judge_on_examples(base)
    return Result("senses", {"accuracy": table["accuracy"][0], "methods": table.to_dict("records")}, table)


def function(
    base: Base, relation: str | None = None, path: Any = None, word: str | None = None, topn: int = 10
) -> Result:
    """Learns a lexical function from the dictionary's `relation` or a table of pairs, and applies it to `word`."""
    if (path is None) == (relation not in STATED):
        raise SemtorchError(
            f"task=function needs task.relation, one of {', '.join(STATED)}; or task.path=TABLE of pairs."
        )
    if path is None:
        pairs = stated_pairs(base, str(relation))
    else:
        pairs = read_table(path, None, "word")
        if pairs.shape[1] != 2:
            raise SemtorchError("task.path needs two columns: word, and the function's value for it.")
    mapping, metrics = learn_function(base, pairs)
    table = pd.DataFrame([metrics])
    if not word:
        return Result("function", metrics, table)
    values = base.nearest(mapping(base.vector(word)), topn + 1, among=pairs.iloc[:, 1].unique())
    values = values[values["word"].map(base.lexicon.find) != base.lexicon.find(word)].head(topn)
    return Result("function", metrics, table, {"values": values}, conclusion=f"{word}: {', '.join(values['word'])}")


def slides(base: Base) -> Result:
    """The tables of Schwab, Lafourcade and Prince, beside ours."""
    rows = [
        ("distance", "anteater", word, base.distance("anteater", word), theirs) for word, theirs in _DISTANCES.items()
    ]
    rows += [("Manti", a, b, base.manti(a, b), theirs) for (a, b), theirs in _MANTI.items()]
    table = pd.DataFrame(rows, columns=["measure", "item", "other", "ours", "slides"])
    table["antonymy"] = base.antonymy(table["item"], table["other"])["score"]
    near = {word: base.nearest(word)["word"].tolist() for word in ("life", "death")}
    conclusion = "\n".join(f"Near {word}: {', '.join(found)}" for word, found in near.items())
    return Result("slides", {"nearest": near}, table, conclusion=conclusion, drawn={"peace": base.concepts("peace")})

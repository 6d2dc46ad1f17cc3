"""Corpora in which nothing changed, to see how often the test says otherwise. docs/evaluation.md gives the figures.

python -m benchmarks.nulls [NAME ...] [--draws 10]

It exits with 1 if a null has discoveries in over a fifth of its draws, or if p < .05 for under 2% or over 8% of words.
"""

import argparse
import re
import sys
import tempfile
import textwrap
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.change import scorer_of, un_frame
from benchmarks.common import data_folder, show
from semtorch.corpus.corpus import Corpus
from semtorch.settings import DataSettings

TWO_PERIODS = {"periods": [1960, 1980, 2000]}
SENTENCE_END = re.compile(r"(?<=[a-z]{3}\.)\s+(?=[A-Z])")
speeches = cache(un_frame)


def years(random, later, span=20):
    return 1980 - span + span * np.asarray(later) + random.integers(span, size=len(later))


def dated_at_random(random, early, late):
    frame = speeches().sample(early + late, random_state=random)
    return frame.assign(year=years(random, np.arange(early + late) >= early))


def of_countries(random, count):
    """All the speeches of some countries that spoke often. `number` counts the countries in a random order."""
    sizes = speeches()["country"].value_counts()
    chosen = pd.Index(random.choice(sizes.index[sizes >= 40], count, replace=False))
    frame = speeches()[speeches()["country"].isin(chosen)]
    return frame.drop(columns="country").assign(number=chosen.get_indexer(frame["country"]))


def unequal(early, late):
    return lambda random, _: {"path": dated_at_random(random, early, late), **TWO_PERIODS}


def growing(random, _):
    """Five decades, each with three times the speeches of the last."""
    decade = np.repeat(np.arange(5), 12 * 3 ** np.arange(5))
    frame = speeches().sample(len(decade), random_state=random)
    return {"path": frame.assign(year=1950 + 10 * decade + random.integers(10, size=len(frame))), "period": "10y"}


def countries(each):
    def null(random, _):
        frame = of_countries(random, 2 * each)
        return {"path": frame.assign(year=years(random, frame["number"] >= each)), **TWO_PERIODS}

    return null


def country_folders(random, scratch):
    frame = countries(5)(random, scratch)["path"]
    for index, speech in enumerate(frame.itertuples()):
        path = scratch / "abcdefghij"[speech.number] / f"{speech.year}_n{index}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(speech.text, encoding="utf-8")
    return {"path": scratch, **TWO_PERIODS}


def countries_that_come_and_go(random, _):
    """Four write only early, four only late, and four throughout."""
    frame = of_countries(random, 12)
    later = random.random(len(frame)) < np.array([0, 0.5, 1])[frame["number"] // 4]
    return {"path": frame.assign(year=years(random, later)), **TWO_PERIODS}


def shifting_mix(random, _):
    """Three countries go from a fifth of the speeches to four fifths, and three others the other way."""
    frame = of_countries(random, 6)
    later = random.random(len(frame)) < np.where(frame["number"] < 3, 0.8, 0.2)
    return {"path": frame.assign(year=years(random, later)), **TWO_PERIODS}


def membership(random, _):
    """The UN's growing membership, with each country's speeches shuffled among its own years."""
    frame = speeches()[speeches()["country"].isin(random.choice(speeches()["country"].unique(), 40, replace=False))]
    return {"path": frame.assign(year=frame.groupby("country")["year"].transform(random.permutation)), "period": "10y"}


def successive_writers(random, _):
    """Each of sixteen countries writes for five years, whatever the edges of the decades."""
    frame = of_countries(random, 16)
    return {
        "path": frame.assign(year=1922 + 5 * frame["number"] + random.integers(5, size=len(frame))),
        "period": "10y",
    }


def countries_and_news(random, _):
    """Twenty countries in each period, with their real years, whose news is shared. The years are put in any order."""
    frame = of_countries(random, 40)
    frame = frame[frame["year"].between(1990, 2019)]
    year = 1965 + random.permutation(30)[frame["year"] - 1990]
    return {"path": frame.assign(year=year)[(year >= 1980) == (frame["number"] >= 20)], **TWO_PERIODS}


def groups(random, _):
    frame = of_countries(random, 20)
    return {"path": frame.assign(side=np.where(frame["number"] < 10, "a", "b")), "group": "side"}


@cache
def chapters():
    return pd.concat(pd.read_json(file, lines=True) for file in sorted(data_folder().glob("zh_histories/*.jsonl*")))


def histories(random, _):
    books = random.choice(chapters()["book"].unique(), 8, replace=False)
    dates = dict(zip(books, [1961, 1966, 1971, 1976, 1981, 1986, 1991, 1996], strict=True))
    frame = chapters()[chapters()["book"].isin(books)]
    return {"path": frame.assign(year=frame["book"].map(dates)), "language": "lzh", **TWO_PERIODS}


def firms(random, _, shuffled=False):
    """Thirty firms, whose yearly report replaces 30% of its 60 sentences from one pool."""
    texts = speeches()["text"].sample(600, random_state=random)
    pool = np.array([" ".join(part.split()) for text in texts for part in SENTENCE_END.split(text)], object)
    rows = []
    for firm in range(30):
        report = random.choice(pool, 60)
        for year in range(1970, 1990):
            report = np.where(random.random(60) < 0.3, random.choice(pool, 60), report)
            rows.append(
                {"year": year, "firm": firm, "text": " ".join(random.permutation(report) if shuffled else report)}
            )
    return {"path": pd.DataFrame(rows), **TWO_PERIODS}


def double_spaced(text, _):
    return "\n\n".join(textwrap.wrap(text, 70))


def short_lines(text, _):
    return "\n".join(textwrap.wrap(re.sub(r"[.,;:!?]", "", text), 40))


def hyphenated(text, random):
    """Lines of about 60 characters, broken inside a word wherever one is long enough."""
    lines, line = [], ""
    for word in text.split():
        if len(line) + len(word) > 60:
            cut = random.integers(2, len(word) - 2) if word.isalpha() and len(word) > 5 else 0
            lines.append(line + word[:cut] + "-" if cut else line)
            line, word = "", word[cut:]
        line += word + " "
    return "\n".join([*lines, line])


def numbered_lines(text, _):
    return "\n".join(f"{number} {line}" for number, line in enumerate(textwrap.wrap(text, 70), 1))


def running_heads(text, _):
    pages = textwrap.wrap(text, 1500)
    return "".join(f"{page}\nGeneral Debate Official Records page {number}\n" for number, page in enumerate(pages, 1))


def country_ids(random, scratch):
    """Only an id, such as c_1975_18, says who wrote a speech."""
    frame = countries(5)(random, scratch)["path"].reset_index(drop=True)
    ids = [f"{'abcdefghij'[row.number]}_{row.year}_{row.Index}" for row in frame.itertuples()]
    return {"path": frame.drop(columns="number").assign(source=ids), **TWO_PERIODS}


def laid_out(edit):
    def null(random, _):
        frame = dated_at_random(random, 300, 300)
        texts = [edit(row.text, random) if row.year >= 1980 else row.text for row in frame.itertuples()]
        return {"path": frame.assign(text=texts), **TWO_PERIODS}

    return null


def wrapped_file(random, scratch):
    """Two undated files, in which a line is a document: whole sentences in one, and short lines in the other."""
    sentences = [
        " ".join(s.split()) for text in dated_at_random(random, 200, 200)["text"] for s in SENTENCE_END.split(text)
    ]
    half = len(sentences) // 2
    (scratch / "old.txt").write_text("\n".join(sentences[:half]), encoding="utf-8")
    (scratch / "new.txt").write_text("\n".join(textwrap.wrap(" ".join(sentences[half:]), 40)), encoding="utf-8")
    return {"path": [scratch / "old.txt", scratch / "new.txt"]}


NULLS = {
    "even": unequal(300, 300),
    "20-and-1000": unequal(20, 1000),
    "60-and-600": unequal(60, 600),
    "growing": growing,
    "five-countries": countries(5),
    "twenty-countries": countries(20),
    "country-folders": country_folders,
    "come-and-go": countries_that_come_and_go,
    "shifting-mix": shifting_mix,
    "membership": membership,
    "successive-writers": successive_writers,
    "countries-and-news": countries_and_news,
    "groups": groups,
    "histories": histories,
    "firms": firms,
    "firms-reordered": partial(firms, shuffled=True),
    "double-spaced": laid_out(double_spaced),
    "short-lines": laid_out(short_lines),
    "lower-case": laid_out(lambda text, _: text.lower()),
    "hyphens": laid_out(hyphenated),
    "numbered-lines": laid_out(numbered_lines),
    "running-heads": laid_out(running_heads),
    "country-ids": country_ids,
    "wrapped-file": wrapped_file,
}


def draw(name, seed):
    with tempfile.TemporaryDirectory() as texts, tempfile.TemporaryDirectory() as stores:
        settings = NULLS[name](np.random.default_rng([seed, *name.encode()]), Path(texts))
        scorer = scorer_of(Corpus.open(DataSettings(store=stores, **settings)), seed)[0]
        table = scorer.test()
    row = {"p < .05": (table["p_value"].dropna() < 0.05).mean(), "discoveries": (table["q_value"] <= 0.05).sum()}
    print(name, seed, f"{row['p < .05']:.3f}", row["discoveries"], scorer.design.units.description, file=sys.stderr)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(NULLS))
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    options, rows = parser.parse_args(), {}
    for name in options.names or NULLS:
        draws = pd.DataFrame(draw(name, options.first_seed + number) for number in range(options.draws))
        rows[name] = {
            "draws with a discovery": (draws["discoveries"] > 0).sum(),
            "most discoveries": draws["discoveries"].max(),
            "words with p < .05": draws["p < .05"].mean(),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    show(f"{options.draws} draws of each null", table)
    holds = (table["draws with a discovery"] <= options.draws / 5) & table["words with p < .05"].between(0.02, 0.08)
    sys.exit(int(not holds.all()))


if __name__ == "__main__":
    main()

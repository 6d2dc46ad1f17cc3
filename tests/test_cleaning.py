import numpy as np
import pytest

from semtorch.corpus.assignment import assign
from semtorch.corpus.repeats.documents import find_repeats
from semtorch.corpus.text.cleaning import clean
from semtorch.settings import DataSettings
from tests.corpora import corpus_of, prose, words_of, write

LICENCE = "This work is in the public\ndomain.\n\nCopy it freely."


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<div class="a>b"><p>one</p><p>t<i>w</i>o<br/>three</p><style>p {x: y}</style></div>', "one two three"),
        ("caf&eacute;&nbsp;&#x4e00; AT&T R&D; &amp;quot;x&amp;quot;", "café 一 at t r d x"),
        ("<br>Use <script> here. More", "use here more"),
        ("if a<b and c>d <!-- note --> then", "if a b and c d then"),
        ("\x1b[31mred\x1b[0m wo\x00rd don\x92t ＧＤＰ", "red word don t gdp"),
    ],
)
def test_markup_entities_and_control_characters_go(text, words):
    assert words_of(iter([text])) == [words]


@pytest.mark.parametrize("unit", ["<a b=", "<!--", "<script>", "&amp;", "<a", '<p a="'])
def test_cleaning_takes_time_in_proportion(unit):
    assert len(clean("</p>" + unit * 200_000)) <= len(unit) * 200_000  # a quadratic scan would take hours


def test_boilerplate_goes_and_the_words_after_it_are_still_found():
    texts = [f"Home | News | Sport\n{prose(n)}\n\n{LICENCE}\n{prose([n, 1])}\n{LICENCE}" for n in range(8)]
    assert words_of(iter(texts)) == words_of(iter(f"{prose(n)} {prose([n, 1])}" for n in range(8)))
    assert "domain" in words_of(iter(texts), clean=False)[0]
    store = corpus_of(iter(texts)).store
    assert store.manifest["boilerplate"]["words"] == 8 * 23
    assert store.sentence_offsets.tolist() == list(range(0, 961, 60))
    for document, (text, _) in enumerate(store.records(np.arange(8))):
        text, spans = store.locate(document, text, np.arange(*store.document_offsets[document : document + 2]))
        assert " ".join(text[start:end] for start, end in spans) == words_of(iter(texts))[document]


def test_a_wrapped_line_inside_a_sentence_and_a_reprinted_story_are_no_boilerplate():
    wrapped = [f"{prose(n)[:-1]}\nthe maintenance of peace and security\n{prose([n, 1])}" for n in range(8)]
    story = f"{prose(100)}\n\n{prose(101)}"
    corpus = corpus_of(iter(wrapped + [f"{story}\nReporter {n}" for n in range(8)]))
    assert corpus.account()["boilerplate"] is None
    assert corpus.documents().tolist() == list(range(9))


def shared_shingles(a, b):
    first, second = ({tuple(text[n : n + 4]) for n in range(len(text) - 3)} for text in (a, b))
    return len(first & second) / (max(len(a), len(b)) - 3)


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_agree_with_brute_force(seed):
    random, texts = np.random.default_rng(seed), []
    for _ in range(200):
        original = random.integers(5000, size=random.integers(30, 500))
        texts += [original, np.where(random.random(len(original)) < random.random() / 6, 5000, original)]
    tokens, offsets = np.concatenate(texts).astype(np.int32), np.cumsum([0, *map(len, texts)])
    family = find_repeats(tokens, np.arange(5001), offsets, np.arange(400))
    shares = np.array(list(map(shared_shingles, texts[::2], texts[1::2])))
    found = family[1::2] == family[::2]
    assert (family[::2] == np.arange(0, 400, 2)).all()
    assert not found[shares < 0.75].any()
    assert found[shares >= 0.75].mean() > 0.97


def test_texts_made_of_the_same_few_formulas_are_no_copies():
    random, formulas = np.random.default_rng(0), [prose(n, 10) for n in range(5)]
    assert not corpus_of(" ".join(random.choice(formulas, 200)) for _ in range(20)).left_out


def test_the_earliest_copy_stays_unless_periods_are_editions(tmp_path):
    rows = [
        (2000, prose(0)),
        (1990, prose(0).upper() + " Reprinted."),
        (2000, prose(1)),
        (2000, "Yes."),
        (2000, "Yes."),
    ]
    assert corpus_of(rows, period="10y").documents().tolist() == [1, 2, 3, 4]
    assert not corpus_of(rows, period="10y", keep_repeats=True).left_out
    assert corpus_of(rows, periods=[2000, 2010]).documents().tolist() == [0, 2, 3, 4]
    assert not corpus_of([(year, prose(n)) for year in (1990, 2000) for n in range(5)], period="10y").left_out
    files = [write(tmp_path, name, f"{prose(0)}\n{prose(0)}\n{prose(n)}") for n, name in enumerate("ab", 1)]
    assert corpus_of(files).documents().tolist() == [0, 2, 3, 5]


def yearly_reports(years=30, new=0.15):
    random, sentences, reports = np.random.default_rng(0), [prose([0, n], 20) for n in range(40)], []
    for year in range(years):
        for place in random.choice(40, round(40 * new), replace=False):
            sentences[place] = prose([year + 1, place], 20)
        reports.append({"year": 1990 + year, "odd": year % 2, "text": " ".join(sentences)})
    return reports


@pytest.mark.parametrize("settings", [{}, {"filter": "odd=1"}, {"group": "odd"}, {"periods": [1995, 2020]}])
def test_a_document_goes_only_if_it_matches_one_that_is_kept(settings):
    reports = yearly_reports()[::-1]
    corpus, texts = corpus_of(reports, **settings), [text.split() for text in words_of(reports)]
    kept, selection = corpus.documents(), assign(corpus.store, DataSettings(**settings)).selection
    for gone in np.flatnonzero(selection.reasons.get("repeated", [])):
        assert max(shared_shingles(texts[gone], texts[other]) for other in kept) >= 0.75
    assert len(kept) >= 12 and (settings or corpus.left_out["repeated"] >= 8)


@pytest.mark.parametrize(
    "sentence", ["This report contains statements that look forward and involve risks.", "Kind regards always."]
)
def test_boilerplate_goes_everywhere_or_nowhere(sentence):
    rows = [(1990 + n, prose(n) + ("\n\n" if n >= 10 else " ") + sentence) for n in range(20)]
    corpus = corpus_of(rows, period="10y")
    word = sentence.lower().split()[1]
    assert (
        (word not in corpus.words) if len(sentence) > 30 else corpus.counts[:, [corpus.words.index(word)]].min() == 10
    )


@pytest.mark.parametrize("place", [2, 6])
def test_a_refrain_stays(place):
    poems = [[prose([n, line], 7) for line in range(6)] for n in range(300)]
    for poem in poems[:15]:
        poem.insert(place, "And the nightingale sings no more.")
    corpus = corpus_of("\n".join(poem) for poem in poems)
    assert corpus.counts[0, corpus.words.index("nightingale")] == 15

"""Ordinary input that could be misread without a word is read right, or refused with the cause."""

import textwrap
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import semtorch
from semtorch import SemtorchError
from semtorch.corpus.dates.periods import spans_from_edges
from semtorch.social.indicators import read_indicators
from semtorch.tasks.planted import planted
from tests.corpora import corpus_of, prose, topic_frame, words_of, write


def dates_of(path, **settings):
    store = corpus_of(path, **settings).store
    return [store.date(document) for document in range(len(store.documents))]


def table_of(dates):
    return pd.DataFrame({"date": dates, "text": [prose(n) for n in range(len(dates))]})


@pytest.mark.parametrize("mark", ["-\n", "¬\n", "\u00ad\n", "- \r\n  ", "-\n\n", "\u2010\n"])
def test_broken_words_are_joined_and_compounds_are_not(mark):
    known = "A harvest is well-known, and well kept. Anti Soviet."
    broken = f"The Har{mark}vest of a well{mark}known anti{mark}Soviet lan{mark}tern, pre- and har- vest."
    assert words_of([known, broken])[1] == "the harvest of a well known anti soviet lantern pre and harvest"


def test_joined_words_are_quoted_whole_also_after_boilerplate():
    texts = [f"All rights are re-\nserved by the house.\n\n{prose(n)} A har-\nvest, a lan-\ntern." for n in range(8)]
    store = corpus_of(texts).store
    assert store.manifest["boilerplate"]["words"] == 8 * 7
    for document, (text, _) in enumerate(store.records(np.arange(8))):
        text, spans = store.locate(document, text, np.arange(*store.document_offsets[document : document + 2]))
        assert " ".join(text[start:end] for start, end in spans) == f"{prose(document)[:-1]} A harvest a lantern"


def test_links_are_no_words():
    text = "The market (https://news.example/market/x?a=1). See www.a.org, bit.ly/3x or a.b@c.org. U.S./China, i.e. 3.5"
    assert words_of([text, "详见http://news.example/a的报道"]) == [
        "the market see or u s china i e 3 5",
        "详见 的 报道",
    ]
    assert "https" in words_of([text, text], clean=False)[0]


def test_double_spacing_ends_no_sentence_and_cuts_no_chinese_word():
    lines = ["One two three", "four five,", "six seven", "eight. Nine", "ten."]
    assert corpus_of(iter(["\n\n".join(lines)])).store.sentence_offsets.tolist() == [0, 8, 10]
    text = "我们必须坚持改革开放的基本方针和经济建设的中心任务。" * 6
    assert words_of(iter(["\r\n\r\n".join(text[n : n + 19] for n in range(0, len(text), 19))])) == words_of(
        iter([text])
    )


def test_turkish_has_two_letters_i():
    corpus = corpus_of(iter(["SINIR sınır SİNİR Işık"]), language="tr")
    assert corpus.words == ["sınır", "sinir", "ışık"] and corpus.store.tokenizer.normalize("IŞIK") == "ışık"


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><author>{author}</author></titleStmt>
<publicationStmt><date when="2011-05"/><p>Licence</p></publicationStmt><sourceDesc><bibl>{date}</bibl></sourceDesc>
</fileDesc></teiHeader><text><body><div>{body}</div></body></text></TEI>"""
BODY = """<p>By the river<note>A gloss</note> <choice> <abbr>wch</abbr> <expan>which</expan> </choice> a gar-
  <lb break="no"/>den had a can<gap><desc>unreadable</desc></gap>le,
  <lb/>
  on <date>1 May 1400</date> <fw>12</fw>and sun<g ref="char:EOLhyphen">-</g>dry days.</p><lg><l>Soft zephyr</l></lg>"""


@pytest.mark.parametrize(
    "settings", [{}, {"record": "TEI", "text_column": "p", "date_column": "date"}, {"record": "div"}]
)
def test_tei_gives_its_running_text_its_verse_and_its_sources_date(tmp_path, settings):
    path = write(tmp_path, "a.xml", TEI.format(author="Anon", date="<date>Anno 1660.</date>", body=BODY))
    expected = "by the river which a garden had a on 1 may 1400 and sundry days soft zephyr a gloss"
    assert Counter(words_of(path, **settings)[0].split()) == Counter(expected.split())
    assert corpus_of(path, **settings).store.sentence_offsets[1] == 15
    assert dates_of(path, **settings) == ["1660"]


def test_a_tei_book_is_not_dated_by_its_digital_edition(tmp_path):
    dates = ["<date>[1655?]</date>", '<date notBefore="1650" notAfter="1659"/>', ""]
    for number, date in enumerate(dates):
        write(tmp_path, f"{'abc'[number]}.xml", TEI.format(author="", date=date, body=f"<p>{prose(number)}</p>"))
    assert dates_of(tmp_path) == ["1655", "1650/1659", None]


def test_xml_records_take_the_year_beside_them_and_not_the_day_of_ingestion(tmp_path, capsys):
    volumes = "".join(
        f'<volume ingest-date="2019-07-20"><meta><venue>v{year}</venue>{f"<year>{year}</year>" * bool(year)}</meta>'
        + "".join(f"<paper><title>A</title><abstract>{prose([year, n])}</abstract></paper>" for n in range(2))
        + "</volume>"
        for year in (1990, 2005, 0)
    )
    path = write(tmp_path, "a.xml", f"<collection>{volumes}</collection>")
    assert dates_of(path, record="paper") == ["1990", "1990", "2005", "2005", None, None]
    assert corpus_of(path, record="paper").store.column("venue", "")[2] == "v2005"
    metrics = semtorch.train(path, record="paper", model="ppmi", min_count=1).metrics
    assert (metrics["text_column"], metrics["date_column"]) == ("abstract", "year")
    assert "The text is from the column abstract. The date is from the column year." in capsys.readouterr().out


def test_a_column_is_not_taken_for_a_word_in_its_name():
    frame = pd.DataFrame({"Year": [1990], "Abstract": [prose(0)], "Funding Text 1": ["We thank a grant."]})
    assert words_of(frame) == [prose(0)[:-1]]
    with pytest.raises(SemtorchError, match="button_text and story could each be the text"):
        corpus_of(frame.set_axis(["year", "story", "button_text"], axis=1))
    assert dates_of(pd.DataFrame({"birth_year": [1900], "crawl_date": [2020], "text": ["a"]})) == [None]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["06072012", "25122013", "1012015"], ["2012-07-06", "2013-12-25", "2015-01-01"]),
        (["1990", "-1", "2000", "99", "2001"], ["1990", None, "2000", None, "2001"]),
        (["-1", "14", "99", "120"], ["1 BCE", "14", "99", "120"]),
        (["AD 79", "0098"], ["79", "98"]),
        (["200105", "201103"], ["2001-05", "2011-03"]),
        (["1990-Q2", "Q4 1991"], ["1990-04/1990-06", "1991-10/1991-12"]),
        (["1990s", "[165-?]", "1700-1749"], ["1990/1999", "1650/1659", "1700/1749"]),
        (["1650.", "1760]", "M.DC.LXX. [1670]", "MDCXL", "1780 [i.e. 1781]"], ["1650", "1760", "1670", "1640", "1781"]),
        (["printed in the year 1770", "1771", "before 1700"], ["1770", "1771", None]),
    ],
)
def test_dates_are_read_right(written, read):
    assert dates_of(table_of(written)) == read


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["98", "99", "00", "15"], "two digits"),
        (["1997", "85", "2001"], "line 2: '85' is a year of two digits"),
        (["120706", "130101", "200105"], "two digits"),
        (["050706", "060101"], "two digits"),
        (["50706", "60101"], "unlikely year"),
        (["072012", "082012"], "Write them like"),
        (["2012070610", "2012070611"], "unlikely year"),
        (["06072012", "01022013"], "data.day_first"),
        (["1990.1", "1990.2", "1990.4"], "quarters"),
        (["1990.0", "1990.5"], "fractions"),
        (["1990", "99", "999", "-99"], "code for unknown"),
    ],
)
def test_doubtful_dates_are_refused_with_the_cause(written, cause):
    with pytest.raises(SemtorchError, match=cause):
        corpus_of(table_of(written))


def test_a_date_column_may_hold_the_day_of_the_month():
    assert dates_of(table_of(["3", "28"]).assign(month=[1, 3], year=[1990, 2010])) == ["1990-01-03", "2010-03-28"]


def test_numbers_of_ebooks_are_no_years(tmp_path):
    for number, name in enumerate(["1080-0.txt", "1952-8.txt", "1661.txt", "pg1342.txt"]):
        write(tmp_path, name, prose(number))
    assert dates_of(tmp_path) == [None] * 4


@pytest.mark.parametrize("names", [("1900-1949", "1950-1999"), ("1900-1950", "1950-2000")])
def test_no_edge_may_cut_a_range_of_dates(tmp_path, names):
    for number, name in enumerate(names):
        write(tmp_path, f"{name}/a.txt", prose(number))
    assert corpus_of(tmp_path).periods == corpus_of(tmp_path, period="50y").periods == ["1900-1949", "1950-1999"]
    with pytest.raises(SemtorchError, match="is dated 1900/1949"):
        corpus_of(tmp_path, periods=[1900, 1925, 2000])
    assert corpus_of(table_of([*map(str, range(1990, 2010)), "1995-2005"]), period="10y").left_out == {
        "dated across an edge": 1
    }


def indicators_of(tmp_path, text):
    return read_indicators(write(tmp_path, "a.csv", text), np.array(spans_from_edges(range(2000, 2003))), None, None)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("year,gdp,event\n2000,1,boom\n2001,2,crash\n", [1, 2]),
        ("year,gdp\n2000,(1.5)\n2001,($2.0)\n", [-1.5, -2]),
        ("year,gdp\n2000,900k\n2001,1.2M\n", [9e5, 1.2e6]),
        ("year,gdp\n2000,5万\n2001,1.3 bn\n", [5e4, 1.3e9]),
    ],
)
def test_indicators_keep_their_numbers(tmp_path, text, values):
    assert indicators_of(tmp_path, text)[0]["gdp"].tolist() == pytest.approx(values)


def test_no_column_of_indicators_vanishes_without_a_message(tmp_path, caplog):
    with pytest.raises(SemtorchError, match="'USD 5' in gdp is not a number"):
        indicators_of(tmp_path, "year,gdp\n2000,USD 5\n2001,USD 6\n")
    indicators_of(tmp_path, "year,gdp,mood\n2000,1,high\n2001,2,low\n")
    indicators_of(tmp_path, "year,event,deaths\n2000,flood,4\n2000,fire,2\n")
    assert ": mood." in caplog.text and ": deaths." in caplog.text


def test_a_row_of_zeros_is_a_gap(tmp_path):
    random = np.random.default_rng(0)
    tables = random.normal(size=(150, 8)) + 0.02 * random.normal(size=(3, 150, 8))
    tables[0, 100:], tables[2, 7] = 0, -tables[2, 7]
    for year, table in zip((1900, 1950, 1990), tables, strict=True):
        semtorch.WordVectors([f"w{n}" for n in range(150)], table).save_word2vec_format(tmp_path / f"{year}.txt")
    table = semtorch.train(sorted(tmp_path.glob("*.txt")), model="vectors").changes().set_index("word")
    assert table.index[table["cosine_distance"] > 0.05].tolist() == ["w7"]
    assert table.loc["w120", "first_period"] == "1950"


def test_an_axis_goes_on_where_a_word_of_its_poles_is_rare():
    frame = topic_frame()
    frame.loc[frame["year"] < 1995, "text"] = (
        frame["text"].str.replace("tech1 ", "tech2 ").str.replace("tech1.", "tech2.")
    )
    run = semtorch.train(frame, period="5y", model="svd", dim=16, progress=False)
    for end in (["tech1", "tech3"], ["tech1"]):
        table = run.axis("mouse", ["farm1", "farm2"], end)
        assert table[["position", "low", "model"]].notna().all(axis=None)
        assert (np.sign(table["position"]) == [-1, -1, 1, 1]).all()


def test_change_is_planted_in_a_run_on_arcs(tmp_path):
    lines = []
    for row in topic_frame(300).itertuples():
        lines += ["# newdoc", f"# date = {row.year}"]
        for sentence in row.text.split(".")[:-1]:
            lines += [f"{n}\t{word}\t_\t_\t_\t_\t{n - 1}\tdep\t_\t_" for n, word in enumerate(sentence.split(), 1)] + [
                ""
            ]
    settings = {"model": "svd", "contexts": "arcs", "dim": 8, "period": "10y", "progress": False}
    result = planted(semtorch.train(write(tmp_path, "a.conllu", "\n".join(lines)), **settings), models=["svd", "ppmi"])
    assert result.metrics["average_precision"] > 0.5 and "not in their parses" in result.conclusion


@pytest.mark.parametrize(
    "source",
    [
        "<author>X (<date>1564</date>-<date>1616</date>)</author><date>1609</date>",
        '<date type="accessed">2019-04-02</date><date type="publication">1609</date>',
    ],
)
def test_tei_is_not_dated_by_a_life_or_a_download(tmp_path, source):
    assert dates_of(write(tmp_path, "a.xml", TEI.format(author="", date=source, body=BODY))) == ["1609"]


def test_a_title_page_outweighs_a_digital_edition(tmp_path):
    text = TEI.format(author="", date="", body=f"<docDate>1650</docDate>{BODY}").replace(
        "<publicationStmt>", "<editionStmt><edition><date>2015</date></edition></editionStmt><publicationStmt>"
    )
    assert dates_of(write(tmp_path, "a.xml", text)) == ["1650"]


def test_a_year_after_its_records_is_not_passed_over(tmp_path):
    text = '<c date="2021-01-01"><vol><doc>a b{}</doc><year>1950</year></vol></c>'
    with pytest.raises(SemtorchError, match="<vol> has its year after its records"):
        dates_of(write(tmp_path, "a.xml", text.format("")), record="doc")
    own = '<c><vol><doc year="1949">a b</doc><year>1950</year></vol></c>'
    assert dates_of(write(tmp_path, "b.xml", own), record="doc") == ["1949"]


@pytest.mark.parametrize(
    ("columns", "date"),
    [
        ({"date_scanned": "2019-01-01"}, None),
        ({"fetch_date": "2019-01-01", "publication_year": 1950}, "1950"),
        ({"timestamp": "2021-01-01", "publication_year": 1950}, "1950"),
        ({"year": 1990, "month": "March", "day": 3}, "1990-03-03"),
    ],
)
def test_the_date_is_the_texts_own(columns, date):
    assert dates_of(pd.DataFrame([{"text": "a b", **columns}])) == [date]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": "a b", "date": [19901, 19902, 19913, 19924]}, "a year and a quarter"),
        ({"text": "a b", "date": ["2005/06", "2006/07", "2009/10", "2011/2012"]}, "pairs of years"),
        ({"content": ["pdf", "html"] * 5, "transcript": prose(1), "year": 1990}, "could each be the text"),
    ],
)
def test_columns_that_may_mean_something_else_are_refused(columns, message):
    with pytest.raises(SemtorchError, match=message):
        dates_of(pd.DataFrame(columns))


def test_names_that_look_like_links_stay():
    assert words_of(["The dot.com bubble hit Amazon.com. It ended.he/she left example.com/a"]) == [
        "the dot com bubble hit amazon com it ended he she left"
    ]


@pytest.mark.parametrize(("first", "second"), [("gdp", "GDP"), ("gdp", "gdp"), ("events", "type")])
def test_every_column_of_numbers_is_an_indicator(tmp_path, first, second):
    indicators, events = indicators_of(tmp_path, f"year,{first},{second}\n2000,12,3\n2001,40,4\n")
    assert indicators.to_numpy().tolist() == [[12, 3], [40, 4]] and events.empty


def test_the_numbers_of_lines_and_pages_are_no_words():
    texts = [prose(seed, 600) for seed in range(3)]

    def numbered(text):
        return "\n".join(f"{number} {line}" for number, line in enumerate(textwrap.wrap(text, 60), 1))

    def paged(text):
        return "".join(f"{part}\nOfficial Records, page {n}\n" for n, part in enumerate(textwrap.wrap(text, 800), 1))

    assert words_of(list(map(numbered, texts))) == words_of(list(map(paged, texts))) == words_of(texts)
    annals = "\n".join(f"{year} the harvest of w{year} failed" for year in range(1300, 1320))
    verses = "\n".join(f"{prose(n, 20)}\nrefrain {n}" for n in range(9))
    assert words_of([annals, verses]) == words_of([annals, verses], clean=False)

"""One corpus in every format and spelling gives one store, and a bad file gives a message."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from collections import namedtuple
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from semtorch import SemtorchError
from semtorch.corpus.dates.spellings import dates_in_names, write_date
from tests.corpora import contents, corpus_of, words_of, write

TEXTS, DATES = ["One, two; café", "three"], ["1990-03-14", "2001-12-02"]
EXPECTED = (["one", "two", "café", "three"], [[7377, 3], [11658, 4]])
CSV = 'date,text\n1990-03-14,"One, two; café"\n2001-12-02,three\n'
ROWS = [{"date": day, "text": text} for day, text in zip(DATES, TEXTS, strict=True)]
FRAME = pd.DataFrame(ROWS).astype({"date": "datetime64[s]"})
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
XML = "<all>" + "".join(f"<doc>\n<date>{r['date']}</date><text>{r['text']}</text></doc>" for r in ROWS) + "</all>"
TEI = (
    "<TEI><teiHeader><publicationStmt><date>2015</date><p>Licence</p></publicationStmt><sourceDesc><bibl>"
    '<date when="{date}"/></bibl></sourceDesc></teiHeader><text><body><p>{text}</p></body></text></TEI>'
)
FILES = {"1990/03/14.txt": TEXTS[0], "x-2001-12-02.txt": TEXTS[1], "README.txt": "no"}


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
        link = tarfile.TarInfo("1999.txt")
        link.type, link.linkname = tarfile.SYMTYPE, __file__
        archive.addfile(link)
    return stream.getvalue()


def xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the export"])
    for day, text in zip(DATES, TEXTS, strict=True):
        sheet = book.create_sheet()
        for row in (["A title"], [], [None, "日期", "正文"], [None, date.fromisoformat(day), text], []):
            sheet.append(row)
    return saved(book.save)


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for line, (day, text) in enumerate([("Date", "Text"), *zip(map(date.fromisoformat, DATES), TEXTS, strict=True)]):
        sheet.write(line, 0, day, xlwt.easyxf(num_format_str="M/D/YY"))
        sheet.write(line, 1, text)
    return saved(book.save)


def with_dates(first, second):
    return f'date,text\n"{first}","{TEXTS[0]}"\n"{second}",three\n'


SPELLINGS = [
    ("a.csv", CSV),
    ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
    ("a.csv", 'Text export, by date\n\nDATE ; Text \n14.03.1990; "One, two; café"\n;\n\n02.12.2001;three\n'),
    ("a.tsv", "speech_text\tid\tPublication date\nOne, two; café\t1\t3/14/1990\nthree\t2\t12/2/2001\n"),
    ("a.csv", 'sep=,\n发布时间,正文,\n1990年3月14日 10时,"One, two; café",\n二〇〇一年十二月二日,three,\n'),
    ("a.csv", with_dates("32946", "37227.5")),
    ("a.csv", with_dates("637416000", "1007294400")),
    ("a.csv", with_dates("19900314120000", "Sun Dec 02 10:00:00 +0000 2001")),
    ("a.csv", with_dates("14. März 1990", "Sun, 02 Dec 2001 10:00:00 GMT")),
    ("a.csv", with_dates("http://a.cn/19900314/n1.shtml", "https://2008.b.org/2001/12/02/x").replace("date", "URL")),
    ("a.jsonl", JSONL + "\n  \n"),
    ("a.csv", 'year,Month,day,content_url,article\n1990,3,14,x,"One, two; café"\n2001,12,2,y,three\n'),
    ("a.csv", with_dates("1990年03月14日 星期三", "[2001-12-02]")),
    ("a.tsv", 'date\ttext\n1990-03-14\t"One, two; café\n2001-12-02\tthree"\n'),
    ("a.tsv", 'date\ttext\n1990-03-14\t"One,\ntwo; café"\n2001-12-02\t"three" .\n'),
    ("a.json", json.dumps({"status": "OK", "response": {"docs": ROWS}})),
    ("a.json", json.dumps({row["date"]: {"text": row["text"]} for row in ROWS})),
    ("a.json", JSONL),
    ("a.json", json.dumps({"count": 2, "articles": ROWS}, indent=2)),
    ("a.json", json.dumps([{"meta": {"date": row["date"]}, "text": row["text"].split()} for row in ROWS])),
    *(
        ("a.json", FRAME.to_json(orient=o, date_format="iso"))
        for o in ("records", "columns", "index", "split", "table")
    ),
    ("a.json", json.dumps({"date": [637416000000, 1007294400000], "text": TEXTS})),
    ("a.xlsx", xlsx()),
    ("a.xls", xls()),
    ("a.parquet", saved(FRAME.to_parquet)),
    ("a.parquet", saved(FRAME.assign(date=FRAME["date"].dt.tz_localize("Asia/Shanghai")).to_parquet)),
    ("a.jsonl.gz", gzip.compress(JSONL.encode())),
    ("a.csv.bz2", bz2.compress(CSV.encode())),
    ("a.csv.xz", lzma.compress(CSV.encode())),
    ("a.zip", zipped({"x/a.xlsx": xlsx(), "__MACOSX/x/._a.xlsx": "junk"})),
    ("a.zip", zipped({"a.csv.gz": gzip.compress(CSV.encode())})),
    ("saved-2024.zip", zipped(FILES)),
    ("a.tar.gz", tarred(FILES)),
]


@pytest.mark.parametrize(("name", "content"), SPELLINGS, ids=[f"{n}-{name}" for n, (name, _) in enumerate(SPELLINGS)])
def test_every_format_and_spelling_gives_the_same_store(tmp_path, name, content):
    assert contents(write(tmp_path, name, content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (XML, {"record": "doc"}),
        (XML.encode("utf-16"), {"record": "doc"}),
        (('<?xml version="1.0" encoding="GB2312"?>' + XML).encode("gbk"), {"record": "doc"}),
        (
            '<!DOCTYPE a [<!ENTITY e "é">]><a xmlns="urn:x"><T when="1990-03-14"><p>One, <hi>t</hi>wo;</p><q><p>caf&e;'
            '</p></q></T><T when="2001-12-02"><p><![CDATA[three]]></p></T></a>',
            {"record": "t", "text_column": "p", "date_column": "when"},
        ),
        ('<a><s date="1990-03-14">One, two; café</s><s date="2001-12-02">three</s></a>', {"record": "s"}),
        ('<a><d date="1990-03-14"><s>One, two; café</s></d><d date="2001-12-02"><s>three</s></d></a>', {"record": "s"}),
        ("<a>" + "".join(TEI.format(**row) for row in ROWS) + "</a>", {"record": "TEI", "text_column": "p"}),
    ],
    ids=range(7),
)
def test_xml_is_read_by_naming_its_elements(tmp_path, content, settings):
    assert contents(write(tmp_path, "a.xml", content), **settings) == EXPECTED


def test_python_objects_give_the_same_store():
    row, pairs = namedtuple("Row", "date text"), list(zip(DATES, TEXTS, strict=True))
    for data in (
        FRAME,
        FRAME.set_index("date"),
        pa.table(FRAME),
        {"date": DATES, "text": TEXTS},
        ROWS,
        iter(ROWS),
        pairs,
        [(text, date.fromisoformat(day)) for day, text in pairs],
        (row(pd.Timestamp(day), text.split()) for day, text in pairs),
    ):
        assert contents(data) == EXPECTED
    assert words_of(["A b.", "c d"]) == words_of([["A", "b"], ["c", "d"]]) == ["a b", "c d"]


def test_folders_and_other_encodings_give_the_same_store(tmp_path):
    assert contents(write(tmp_path, "b.csv", CSV.encode("cp1252")), encoding="cp1252") == EXPECTED
    assert contents(write(tmp_path, "b.dat", CSV), format="csv") == EXPECTED
    for name, text in (FILES | {"metadata.json": '{"licence": "CC0"}'}).items():
        write(tmp_path / "folder", name, text)
    assert contents(tmp_path / "folder") == contents(tmp_path / "folder/**/*.txt") == EXPECTED


def test_html_pages_give_their_main_text_and_their_date(tmp_path):
    first = (
        '<html><head><meta charset="gb2312"><title>no</title><meta property="article:published_time" '
        'content="1990-03-14T10:00:00+08:00"></head><body><nav>Home</nav><p>One,</p><p>t<b>wo</b>;<br>café'
        "\x0b<script>no()</script>&#8;<footer>no</footer>"
    )
    write(tmp_path, "1.html", first.encode("gbk"))
    write(tmp_path, "2001年12月2日.htm", '<time datetime="1850"></time><p>three')
    assert contents(tmp_path) == EXPECTED


def test_parquet_dates_may_lie_before_the_common_era(tmp_path):
    days = np.array(["-0091-01-01", "1200-05-06"], "datetime64[D]")
    pq.write_table(pa.table({"date": days, "text": TEXTS}), tmp_path / "a.parquet")
    assert [day for day, _ in contents(tmp_path / "a.parquet")[1]] == days.astype(int).tolist()


CONLLU = """# newdoc id = a
# date = 1990
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\t_\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\t_\t_\t3\tadvmod\t_\t_
3\te-mail\t_\tVERB\t_\t_\t0\troot\t_\t_
3.1\tgone\tgo\tVERB\t_\t_\t_\t_\t_\t_
4\t.\t.\tPUNCT\t_\t_\t3\tpunct\t_\t_

1\tNew Yorkers\tNew Yorker\tNOUN\t_\t_\t0\troot\t_\t_
"""


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        ("form", "do n't e-mail new_yorkers"),
        ("lemma", "do not e-mail new_yorker"),
        ("lemma_pos", "do_aux not_part e-mail_verb new_yorker_noun"),
    ],
)
def test_conllu_gives_forms_or_lemmas_and_quotes_the_forms(tmp_path, tokens, words):
    path = write(tmp_path, "a.conllu", CONLLU)
    assert words_of(path, tokens=tokens) == [words]
    corpus = corpus_of(path, tokens=tokens)
    assert (corpus.periods, corpus.store.sentence_offsets.tolist()) == (["1990"], [0, 3, 4])
    text, spans = corpus.store.locate(0, next(corpus.store.records(np.arange(1)))[0], np.array([1, 3]))
    assert [text[start:end] for start, end in spans] == ["n't", "New_Yorkers"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
BAD = [
    ("a.csv", "year,words\n1990,a\n", "no text column; its columns are: year, words.*data.text_column"),
    ("a.jsonl", '{"year": 1990, "words": "a"}\n', "no text column"),
    ("a.csv", "year,content,body\n1990,a,b\n", "content and body could each be the text"),
    ("a.csv", "year,text\n1990,a\n1991,b, c\n", "line 3 is broken"),
    ("a.csv", 'year,text\n1990,"a\n1991,b\n', "line 2 is broken"),
    ("a.csv", with_dates("01/02/2003", "01/03/2003"), "line 2.*data.day_first"),
    ("a.csv", with_dates("13/02/2003", "02/13/2003"), "line 3.*one order"),
    ("a.csv", with_dates("3/14/90", "12/2/01"), "line 2.*two digits"),
    ("a.csv", with_dates("1990", "37227"), "line 2.*a year or"),
    ("a.csv", with_dates("2002-03", "2003-04"), "pairs of years"),
    ("a.csv", "year,text\n", "No words"),
    ("a.csv", with_dates("2012.1", "2012.11"), "January and October"),
    ("a.csv", "crawl_date,published_at,text\n1990,1991,a\n", "could each be the date"),
    ("a.txt", CSV.replace(",", "\t"), "data.format=csv"),
    ("a.csv", CSV.encode("cp1252"), "a.csv is not utf-8.*data.encoding=gb18030 or data.encoding=cp1252"),
    ("a.html", "<p>café".encode("cp1252"), "a.html is not utf-8.*data.encoding"),
    ("a.jsonl", "[1]\n", "line 1: not a JSON object"),
    ("a.json", json.dumps(ROWS, indent=1)[:-9], r"a.json, line 8, column \d+ is not JSON"),
    ("a.jsonl.gz", gzip.compress(JSONL.encode())[:-12], "a.jsonl.gz cannot be read"),
    ("a.zip", zipped(FILES)[:-30], "a.zip cannot be read"),
    ("a.tar", tarred(FILES, "w")[:1024], "a.tar, after 1990/03/14.txt, cannot be read"),
    ("a.xlsx", xlsx()[:-99], "a.xlsx is not a whole Excel file"),
    ("a.parquet", saved(FRAME.to_parquet)[:-9], "a.parquet is not a whole Parquet file"),
    ("a.xml", XML[:-20], "a.xml, line 3 is not XML"),
    ("a.xml", XML.replace("doc>", "item>"), "data.record=NAME. Its elements are: all, item, date, text"),
    ("a.xml", f'<!DOCTYPE a [<!ENTITY e SYSTEM "{__file__}">]><doc><text>&e;</text></doc>', "not XML"),
    ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><doc><text>&e12;</text></doc>', "not XML"),
    ("a.conllu", CONLLU.replace("\taux", ""), "a.conllu, line 4 is not CoNLL-U"),
    ("a.txt", "今日は天気がいいですね。私たちは公園に行きます。", "without spaces"),
    ("a.pdf", "x", "not in a format"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD, ids=[f"{n}-{case[0]}" for n, case in enumerate(BAD)])
def test_bad_files_are_named_and_leave_no_store(tmp_path, name, content, message):
    with pytest.raises(SemtorchError, match=message):
        contents(write(tmp_path, name, content), record="doc", store=str(tmp_path / "stores"))
    assert not [path for path in tmp_path.glob("stores/*") if path.is_dir()]


@pytest.mark.parametrize("name", ["a.txt.gz", "a.zip", "a.xlsx"])
def test_bombs_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr("semtorch.corpus.readers.archives._ALWAYS_ALLOWED_BYTES", 1000)
    text = b"a" * 3_000_000
    with pytest.raises(SemtorchError, match="unpacks to over 200 times"):
        contents(write(tmp_path, name, gzip.compress(text) if name.endswith("gz") else zipped({"a.txt": text})))


@pytest.mark.parametrize(("name", "content"), [("a.jsonl", JSONL), ("a.json", JSONL), ("a.csv", CSV)])
def test_records_past_the_limit_are_refused(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr("semtorch.corpus.readers.records.MOST_CHARACTERS", 20)
    with pytest.raises(SemtorchError, match="over 20 characters"):
        contents(write(tmp_path, name, content), store=str(tmp_path))


@pytest.mark.parametrize(
    ("names", "dates"),
    [
        (["mag_1900_12345.txt", "fic_1850_77.txt", "fic_1851_1234.txt"], ["1900", "1850", "1851"]),
        (
            ["1990s/1995-a.txt", "1990-1999/b_1996.txt", "6 July 2012.txt", "91BCE.txt"],
            ["1995", "1996", "2012-07-06", "91 BCE"],
        ),
    ],
)
def test_file_names_give_their_dates(names, dates):
    assert list(map(write_date, dates_in_names(names))) == dates


def test_records_under_another_key_and_codes_for_unknown_years_are_accounted_for():
    rows = [*ROWS, {"date": "1990", "message": "four"}, {"date": 9999, "text": "five"}]
    assert corpus_of(rows).left_out == {"unreadable": 1, "no date": 1}

"""Damaged files give a result or a clear error, quickly. SEMTORCH_DAMAGE_ROUNDS tries more of them."""

import os
import random
import re
import time
from contextlib import suppress

import numpy as np
import pytest

from semtorch import SemtorchError
from semtorch.concepts.dictionary import read_dictionary
from semtorch.concepts.roget import read_roget
from semtorch.concepts.thesaurus import read_thesaurus
from semtorch.corpus.dates.spellings import parse_date
from semtorch.corpus.readers.gold_folders import dwug_uses, read_gold
from semtorch.corpus.readers.word_lists import named_words
from semtorch.corpus.text.terms import read_terms
from semtorch.explore.analogies import read_analogies
from semtorch.projections.counts import read_typed
from semtorch.social.indicators import read_indicators
from semtorch.tasks.features import features
from semtorch.tasks.similarity import read_items
from semtorch.vectors.importing import read_vectors
from tests.corpora import corpus_of, write
from tests.test_chinese import sogou
from tests.test_concepts import DICTIONARY, THESAURUS
from tests.test_readers import CONLLU, CSV, FILES, FRAME, JSONL, XML, saved, tarred, xls, xlsx, zipped

ROUNDS = int(os.environ.get("SEMTORCH_DAMAGE_ROUNDS", 25))
SPLINTERS = [
    *"\0\n\r\t ,;\"'<>&{}[]-_.:#%\\0²９中",
    "\ufeff",
    "nan",
    "-1",
    "1e999",
    "9" * 30,
    "null",
    "[" * 2000,
    "x" * 5000,
]
PAGE = '<html><head><meta charset="utf-8"><meta name="date" content="1990-03-14"></head><body><p>One two</p></body>'
ROGET = "CLASS I\nWORDS\n\nSECTION I. A\n\n#1. Being.-- N. life, being &c. 2.\nV. be.\n\n#1000. Temple.-- N. church.\n"
USES = "lemma\tgrouping\tcontext\tindexes_target_token\nrun\t1\tWe run far\t3:6\nrun\t2\tA run\t2:5\n"
SYNSETS = '01 00 a 01 hot 0 001 ! 02 a 0101 | warm; "hot tea"\n02 00 s 01 cold(p) 0 000 | icy\n'
INDEX = "cold a 1 0 1 0 02\nhot a 1 1 ! 1 0 01\n"
SPANS = np.array([[7305, 7670], [7670, 8035]])


def wordnet(path):
    for kind in ("noun", "verb", "adj", "adv"):
        for name in {f"data.{kind}", f"index.{kind}", f"{kind}.exc"} - {path.name}:
            write(path.parent, name, {"data.adj": SYNSETS, "index.adj": INDEX}.get(name, ""))
    read_dictionary(path.parent)


PARSERS = {
    "a.csv": (CSV, corpus_of),
    "a.jsonl": (JSONL, corpus_of),
    "a.json": (FRAME.to_json(orient="split", date_format="iso"), corpus_of),
    "a.xml": (XML, lambda path: corpus_of(path, record="doc")),
    "a.dat": (
        (2 * sogou("http://a.cn/20120706/n1.html", "苹果 手机")).encode("gb18030"),
        lambda p: corpus_of(p, format="sogou"),
    ),
    "a.html": (PAGE, corpus_of),
    "a.conllu": (CONLLU, lambda path: features(path, "do", contexts="arcs", min_count=1, progress=False)),
    "a.xlsx": (xlsx(), corpus_of),
    "a.xls": (xls(), corpus_of),
    "a.parquet": (saved(FRAME.to_parquet), corpus_of),
    "a.zip": (zipped(FILES), corpus_of),
    "a.tar": (tarred(FILES, "w"), corpus_of),
    "a.tar.gz": (tarred(FILES), corpus_of),
    "terms.txt": ("一带一路 3 n\nhuman rights\n", read_terms),
    "words.txt": ("mouse\nplane\n", lambda path: named_words(path, "change.words")),
    "vectors.txt": ("2 2\na 0.5 1\nb -1 2e-3\n", read_vectors),
    "vectors.bin": (b"2 2\n" + b"".join(w + np.ones(2, "<f4").tobytes() + b"\n" for w in (b"a ", b"b ")), read_vectors),
    "pairs.csv": ("a,b,1\nc,d,2.5\n", read_items),
    "questions.txt": (": capitals\na b c d\ne f g h\n", read_items),
    "analogies.csv": ("bush-1990,clinton-1993\nbush-1991,obama-2010\n", read_analogies),
    "roles.csv": ("year,president\n1990,bush\n1993,clinton\n", read_analogies),
    "truth/graded.txt": ("a\t0.5\nb\t1\n", lambda path: read_gold(path.parents[1])),
    "stats/stats_groupings.csv": ("lemma\tchange_graded\na\t0.5\nb\t1\n", lambda path: read_gold(path.parents[1])),
    "data/run/uses.csv": (USES, lambda path: dwug_uses(path.parents[2])),
    "gdp.csv": ("year,gdp,event\n1990,1.5,\n1991,2,war\n", lambda path: read_indicators(path, SPANS, None, None)),
    "counts.csv": ("term,word,both,total\na,b,1,2\na,c,3,4\n", lambda path: read_typed(path, None)),
    "thesaurus.csv": (THESAURUS, read_thesaurus),
    "dictionary.csv": (DICTIONARY, read_dictionary),
    "22.txt": (ROGET, read_roget),
    "data.adj": (SYNSETS, wordnet),
    "index.adj": (INDEX, wordnet),
}


def damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1)
        end, splinter = at + chance.choice([0, 1, 1, 3, 20]), chance.choice(SPLINTERS).encode()
        pieces = re.split(rb"(\W)", content)
        pieces[chance.randrange(len(pieces))] = splinter
        content = chance.choice(
            [
                content[:at],
                content[:at] + content[end:],
                content[:at] + splinter + content[end:],
                content[:at] + chance.randbytes(end - at) + content[end:],
                content[:end] + content[at:],
                b"".join(pieces),
            ]
        )
    return content


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_gives_a_result_or_a_short_error(tmp_path, name):
    (content, read), chance, refused = PARSERS[name], random.Random(name), 0
    path = write(tmp_path, name, content)
    read(path)
    whole = path.read_bytes()
    for _ in range(ROUNDS):
        path.write_bytes(damaged(whole, chance))
        started = time.process_time()
        try:
            read(path)
        except SemtorchError as error:
            refused += 1
            assert len(str(error)) < 1000, str(error)[:300]
        assert time.process_time() - started < 10  # a guard against a runaway, thousands of times the usual
    assert refused


def test_a_damaged_date_is_a_date_or_is_refused():
    chance, days = random.Random(0), set()
    for text in [
        "6 July 2012",
        "2012年7月6日",
        "2012-07-06T10:00:00Z",
        "44 BCE",
        "41096",
        "7/6/12",
        "二〇〇一年十二月",
    ]:
        for _ in range(20 * ROUNDS):
            with suppress(ValueError):
                days.add(parse_date(damaged(text.encode(), chance).decode(errors="ignore")).day)
    assert len(days) > 10 and max(map(abs, days)) < 2**31

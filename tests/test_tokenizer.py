import random
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from semtorch.corpus.text.indexer import Indexer, cut_at_spaces
from semtorch.corpus.text.tokenizer import Tokenizer

normalize, tokenize = Tokenizer().word_of, Tokenizer().tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's a well-known attack_nn, _really_.", "it s a well known attack_nn really"),
        ("Cafe\u0301 CAFÉ ﬁn Straße ＡＢ１", "café café fin straße ab1"),
        ("Москва́ — ГОРОД", "москва́ город"),
        ("हिन्दी भाषा। தமிழ் மொழி", "हिन्दी भाषा தமிழ் மொழி"),
        ("اللُّغَة العربـــية، جميلة", "اللُّغَة العربية جميلة"),
        ("می\u200cخواهم \u200fبروم", "می\u200cخواهم بروم"),
        ("צה״ל וג׳ירפה", "צה״ל וג׳ירפה"),
        ("ΟΔΟΣ İzmir col·legi Ինչո՞ւ", "οδος izmir col·legi ինչու"),
        ("한국어 단어 Tiếng Việt", "한국어 단어 tiếng việt"),
        ("hy\u00adphen a\u00a0b c\u200bd note² 👨\u200d💻 ✅\ufe0f", "hyphen a b c d note"),
    ],
)
def test_words_stay_whole_in_any_script(text, words):
    assert tokenize(text) == [normalize(word) for word in words.split(" ")]
    assert len(tokenize(text)) == len(words.split(" "))


def sentences_of(texts):
    indexer = Indexer(Tokenizer(), find_hyphens=True)
    wrapped = np.array(["." in text for text in texts])
    tokens, ends, _, text_ends, *_ = indexer.encode(cut_at_spaces(pa.array(texts, pa.large_string()), wrapped))
    words = [normalize(indexer.forms[token]) for token in tokens]
    return [words[a:b] for a, b in pairwise([0, *ends])], [words[a:b] for a, b in pairwise([0, *text_ends])]


def test_sentences_end_at_stops_and_blank_lines_but_not_at_wrapped_lines_or_titles():
    sentences, _ = sentences_of(["Mr. Li of the U.S. paid 3.5\neuros. Why?! Title\n\nBody", "no stops\nat all"])
    expected = ["mr li of the u s paid 3 5 euros", "why", "title", "body", "no stops", "at all"]
    assert [" ".join(sentence) for sentence in sentences] == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_batch_encoder_agrees_with_the_tokenizer(seed):
    rng = random.Random(seed)
    alphabet = "aAbéЖ中न्_-'.!1 \n\t\u00a0\u0301\u200c\u00ad\x00😀"
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(60))) for _ in range(300)]
    sentences, documents = sentences_of(texts)
    assert documents == [tokenize(text) for text in texts]
    assert all(sentences)
    assert [w for sentence in sentences for w in sentence] == [w for document in documents for w in document]
    assert all(normalize(word) == word for document in documents for word in document)

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import opencc
import pandas as pd
import pytest
import regex

import semtorch
from semtorch.corpus.split_terms import find_split_terms
from semtorch.corpus.text.terms import read_terms
from semtorch.corpus.text.tokenizer import Tokenizer
from tests.corpora import QUICK, corpus_of, words_of, write

TRADITIONAL = opencc.OpenCC("s2t").convert
FRUIT, PHONES = "水果 香蕉 葡萄 果园 农民 丰收 西瓜 采摘", "手机 电脑 软件 芯片 屏幕 网络 发布 电池"
OTHERS = "比赛 球队 冠军 教练 球迷 联赛 足球 裁判", "银行 股票 利率 贷款 投资 基金 货币 债券"


def news(documents=400):
    """苹果 is a fruit in the first half of the year, and a phone in the second."""
    random = np.random.default_rng(0)
    for number in range(documents):
        month, sentences = 1 + number % 12, []
        for topic in random.choice([FRUIT, PHONES, *OTHERS], 8):
            words = random.choice(topic.split(), 8).tolist()
            words[3] = "苹果" if topic == (FRUIT, PHONES)[month > 6] else words[3]
            sentences.append("的".join(words[:4]) + "，" + "和".join(words[4:]) + "。")
        yield f"2012{month:02}{1 + number % 28:02}", sentences


def sogou(url, content):
    fields = {"url": url, "docno": "a-b", "contenttitle": "题", "content": content}
    return "<doc>\n" + "".join(f"<{name}>{value}</{name}>\n" for name, value in fields.items()) + "</doc>\n"


def test_the_sogou_experiment_runs_from_raw_files(tmp_path):
    records = [sogou(f"http://news.example.com/{day}/n347.shtml?a=1&b=2", "\ue40c".join(s)) for day, s in news()]
    records += [
        sogou("http://2008.example.com/n20129999.shtml", "没有日期"),
        sogou("http://example.com/20120706/n1.shtml", ""),
        sogou("http://example.com/20120706/n2.shtml", "ｉＰｈｏｎｅ４＆ｎｂｓｐ；售价&下降"),
        sogou("http://example.com/20120706/n3.shtml", "断了")[:-20],
    ]
    write(tmp_path, "raw/news_tensite_xml.dat", "".join(records).encode("gb18030"))
    command = [Path(__file__).parents[1] / "train.py", "experiment=sogou", "data.path=raw", "model.sample=0", "out=run"]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "run/changes.csv")["word"][0] == "苹果"
    run = semtorch.load(tmp_path / "run")
    assert run.metrics["documents_left_out"] == {"unreadable": 1, "empty": 1, "no date": 1}
    assert run[run.periods[0]].most_similar("苹果")[0][0] in FRUIT
    assert words_of(tmp_path / "raw", format="sogou")[-2] == "iphone4 售价 下降"


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("我们在Café Москва学习attack_nn，ＧＤＰ增长。", {}, "我们 在 café москва 学习 attack_nn gdp 增长"),
        ("我們喜歡學習。", {}, "我們 喜歡 學習"),
        ("我們喜歡學習。", {"simplify": True}, "我们 喜欢 学习"),
        ("今天 天气很好 ， 我们 去 公园 。", {}, "今天 天气很好 我们 去 公园"),
        ("建设一带一路和5G网络。", {"dictionary": ["一帶一路 9 nz", "5g网络"]}, "建设 一带一路 和 5g网络"),
        ("天下大乱 𠮷凶未卜abc。", {"language": "lzh"}, "天 下 大 乱 𠮷 凶 未 卜 abc"),
        ("天下乱，天，下。", {"language": "lzh", "dictionary": ["天下"]}, "天下 乱 天 下"),
        (
            "我们要坚定不移地继续深入推进经济体制改\n革，发展经济。",
            {},
            "我们 要 坚定不移 地 继续 深入 推进 经济体制 改革 发展 经济",
        ),
        ("大韓民國의 헌법 제정", {}, "大韓民國의 헌법 제정"),
        ("中国/ns well-known , U.S.", {"tokenized": True, "lowercase": False}, "中国/ns well-known U.S."),
        (
            "Human \n rights, human-rights law; inhuman rights; human, rights",
            {"dictionary": ["human rights", "human rights law"]},
            "human_rights human_rights_law inhuman rights human rights",
        ),
    ],
)
def test_text_is_cut_into_words_that_can_be_found_again(text, settings, words):
    assert words_of(iter([text]), **settings) == [words]
    store = corpus_of(iter([text]), **settings).store
    text, spans = store.locate(0, text, np.arange(len(store.tokens)))
    assert " ".join(store.tokenizer.normalize(text[start:end]) for start, end in spans) == words


def test_scripts_are_unified_only_where_they_are_mixed():
    simple, classical = "我们学习历史，发展经济。", "皇后之後，雲中云云。"
    assert len(set(words_of(iter([simple, TRADITIONAL(simple)])))) == 1
    assert words_of(iter([classical, "學而時習之"]), language="lzh")[0] == "皇 后 之 後 雲 中 云 云"
    assert "學" in words_of(iter([simple * 20 + "學"]), language="lzh")[0]


def test_queries_are_read_as_the_corpus_was(tmp_path):
    rows = [(day, (TRADITIONAL if day > "201207" else str)("".join(s) + "一带一路。")) for day, s in news()]
    semtorch.train(rows, periods=[2012, "2012-07", 2013], words=["蘋果", "一带一路"], out=tmp_path, **QUICK)
    run = semtorch.load(tmp_path)
    vectors = run[run.periods[1]]
    assert vectors.similarity("蘋果", "电脑") == vectors.similarity("苹果", "電腦")
    assert run.changes()["q_value"][0] <= 0.05
    assert "一带, 一路" in run.changes()["note"][1]
    with pytest.raises(KeyError, match=r"splits it into: 一带, 一路.*data\.dictionary"):
        vectors["一帶一路"]


def test_kept_case_makes_two_words():
    rows = ["Apple sells. An apple falls."] * 9
    vectors = semtorch.train(rows, lowercase=False, model="ppmi", progress=False)["all"]
    assert vectors.get_index("Apple") != vectors.get_index("apple")
    with pytest.raises(KeyError, match="Did you mean An"):
        vectors["an"]


def test_segmentation_agrees_with_jieba(data):
    jieba = pytest.importorskip("jieba")
    with (data / "zh_gov_reports/government_work_reports.jsonl").open(encoding="utf-8") as lines:
        text = json.loads(next(lines))["content"]
    ours, theirs = (
        pd.Series([word for word in words if regex.fullmatch(r"\p{Han}+", word)]).value_counts()
        for words in (Tokenizer(language="zh").tokenize(text), jieba.cut(text))
    )
    assert ours.sub(theirs, fill_value=0).abs().sum() < 0.01 * theirs.sum()


def test_the_work_reports_lose_their_licence_and_offer_their_split_terms(data, tmp_path):
    run = semtorch.train(data / "zh_gov_reports", model="ppmi", test=False, out=tmp_path, progress=False)
    assert run.metrics["boilerplate"]["documents"] == 65
    assert run.metrics["documents_left_out"] == {"no date": 20}
    assert not {"false", "domain", "維基", "维基", "國家"} & set(run.vectors.words)
    assert {"一带一路", "中国梦"} <= set(read_terms(tmp_path / "split-terms.txt"))
    again = corpus_of(data / "zh_gov_reports", dictionary=tmp_path / "split-terms.txt", min_count=5)
    assert "一带一路" in again.words
    assert "一带一路" not in find_split_terms(again)


def test_english_terms_are_offered_too():
    assert {"united states", "social security"} <= set(find_split_terms(corpus_of(None, min_count=5)))

"""A run's method in a paragraph that can go into a paper. It names no path of the user's machine."""

from typing import Any

from semtorch.corpus.filters import read_conditions
from semtorch.models.registry import saved_model


def methods_paragraph(header: dict[str, Any], metrics: dict[str, Any], quotes: bool) -> str:
    settings = header["settings"]
    periods = [period["name"] for period in header["periods"]]
    listed = ", ".join(periods) if len(periods) <= 6 else f"{periods[0]} to {periods[-1]}"
    kind = "period" if header["ordered"] else "group"
    counted = f"{len(periods)} {kind}s" if len(periods) > 1 else f"one {kind}"
    sentences = [f"We used semtorch {header['semtorch_version']} on {counted} ({listed})."]
    if header["store"]:
        sentences += _on_the_texts(header, metrics, quotes)
    sentences.append(saved_model(settings["model"]).describe(metrics))
    if metrics.get("scored_words"):
        enough = f"at least {settings['change']['min_count']} uses" if header["store"] else "a vector"
        sentences.append(
            f"We scored {metrics['scored_words']:,} words with {enough} in two {kind}s "
            f"(method: {header['change_method']})."
        )
    if metrics.get("significant_words") is not None:
        strata = header["design"]["within"] if "design" in header else filter(None, [settings["change"]["within"]])
        within = "".join(f", within each {name}" for name in strata)
        sentences.append(
            f"A permutation test on usage vectors assigned {metrics['units']} to the {kind}s at random{within}; "
            f"{metrics['significant_words']:,} words were significant at a false discovery rate of 5% "
            "(Benjamini and Hochberg 1995)."
        )
    return " ".join([*sentences, f"The random seed was {settings['seed']}."])


def _on_the_texts(header: dict[str, Any], metrics: dict[str, Any], quotes: bool) -> list[str]:
    data = header["settings"]["data"]
    tokenizer = header["tokenizer"]
    documents, tokens = (sum(period[key] for period in header["periods"]) for key in ("documents", "tokens"))
    left_out = ", ".join(f"{count:,} {why}" for why, count in metrics.get("documents_left_out", {}).items())
    columns = " and ".join(column for column, *_ in read_conditions(data.get("filter")))
    selected = "" if not columns else f" with {data['filter']}" if quotes else f" selected by {columns}"
    selected += f" (left out: {left_out})" if left_out else ""
    steps = {
        "cleaned of markup and boilerplate": metrics.get("cleaned"),
        "segmented with jieba's method": tokenizer.get("language") == "zh",
        "split into characters": tokenizer.get("language") == "lzh",
        "converted to simplified characters": tokenizer.get("simplify"),
        "read as lemmas": data.get("tokens", "form") != "form",
        "lower-cased": tokenizer["lowercase"],
        f"read with a dictionary of {len(tokenizer.get('terms', ())):,} terms": tokenizer.get("terms"),
    }
    done = ", ".join(step for step, taken in steps.items() if taken)
    return [
        f"The corpus has {tokens:,} words in {documents:,} documents{selected}.",
        f"The text was {done or 'read as it is'}, and words with under {data['min_count']} uses got no vector.",
    ]

"""The clients, against a local server that plays each documented reply."""

import json
import logging
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from semtorch import SemtorchError
from semtorch.projections.services import SERVICES
from semtorch.tasks.project import project
from tests.servers import serving

KEY = "secret-key-123"
FEED = (
    '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:os="http://a9.com/-/spec/opensearch/1.1/">'
    "<os:totalResults>{}</os:totalResults>{}</feed>"
)
ERROR_FEED = FEED.format(
    1, "<entry><id>https://arxiv.org/api/errors</id><title>Error</title><summary>bad</summary></entry>"
)
PACES = {name: service.seconds_between for name, service in SERVICES.items()}


def honest(request):
    phrases = set(re.findall(r'"([^"]*)"', request.path))
    total = 0 if "nowhere" in phrases else {1: 200, 2: 50}[len(phrases)]
    if request.path.startswith("/api/query"):
        return 200, FEED.format(total, ""), {}
    return 200, json.dumps({"meta": {"count": total}} if request.path.startswith("/works") else {"total": total}), {}


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Plays the given replies first, and then answers honestly. None hangs up; `...` is an honest answer."""
    monkeypatch.setenv("SEMTORCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)
    monkeypatch.setattr("semtorch.projections.client._FIRST_WAIT_SECONDS", 0.001)
    script = []

    def answer(request):
        return reply if script and (reply := script.pop(0)) is not ... else honest(request)

    with ExitStack() as held:
        address, requests = held.enter_context(serving(answer))
        for name, service in SERVICES.items():
            monkeypatch.setenv(f"SEMTORCH_{name.upper()}_URL", address)
            monkeypatch.setitem(SERVICES, name, replace(service, seconds_between=0))
        yield lambda *replies: script.extend(replies) or requests


@pytest.mark.parametrize(
    ("service", "query"),
    [
        (
            "doaj",
            '/api/v4/search/articles/(title:"rice" OR abstract:"rice") '
            'AND (title:"water source" OR abstract:"water source")?pageSize=1',
        ),
        (
            "arxiv",
            '/api/query?search_query=(ti:"rice" OR abs:"rice") '
            'AND (ti:"water source" OR abs:"water source")&start=0&max_results=1',
        ),
        ("openalex", '/works?filter=title_and_abstract.search:"rice" AND "water source"&per_page=1&select=id'),
    ],
)
def test_counts_are_asked_for_once_and_dated(serve, service, query):
    requests, settings = serve(), {"terms": "Rice", "universe": ["water source", "nowhere"], "services": service}
    assert list(project(**settings, dry_run=True).metrics["requests"].values()) == [4] and not requests
    table = project(**settings).table
    assert table["projection"].tolist() == pytest.approx([0.25, np.nan], nan_ok=True)
    assert table["counted_on"][0] == datetime.now(UTC).date().isoformat()
    assert len(requests) == 3 and requests[-1].path == query
    assert requests[-1].headers["Accept"] == ("application/atom+xml" if service == "arxiv" else "application/json")
    assert service != "doaj" or "+" not in requests[-1].raw
    assert project(**settings).table.equals(table) and len(requests) == 3
    project(**settings, max_age=0)
    assert len(requests) == 6


@pytest.mark.parametrize("term", ["will", "free will", "The state"])
def test_a_term_that_openalex_would_ignore_is_refused_before_any_request(serve, term):
    requests = serve()
    with pytest.raises(SemtorchError, match="OpenAlex ignores the word"):
        project(terms=term, universe="rule of law", services=["doaj", "openalex"])
    assert not requests and len(project(terms="rice", universe="rule of law", services="openalex").table) == 1


FAULTS = [
    ("doaj", (400, '{"status": "bad_request", "error": "backend (ref: 1)"}', {})),
    ("doaj", (429, "<html>Too Many Requests</html>", {})),
    ("doaj", (200, "<html>Maintenance</html>", {})),
    *(("doaj", (200, json.dumps(body), {})) for body in ({}, [], {"total": None}, {"total": -1}, {"total": False})),
    ("doaj", None),
    ("arxiv", (500, ERROR_FEED, {})),
    ("arxiv", (200, ERROR_FEED, {})),
    ("arxiv", (429, "Rate exceeded.", {})),
    ("arxiv", (406, "", {})),
    ("arxiv", (200, "", {})),
    ("arxiv", (200, '<feed xmlns="http://www.w3.org/2005/Atom"/>', {})),
    ("openalex", (429, '{"error": "Rate limit exceeded", "message": "Too fast", "retryAfter": 0.01}', {})),
    ("openalex", (503, "", {"Retry-After": "Wed, 21 Oct 2026 07:28:00 GMT"})),
    ("openalex", (200, '{"meta": {}}', {})),
]


@pytest.mark.parametrize(("service", "reply"), FAULTS)
def test_a_fault_is_tried_again_and_never_counts_as_zero(serve, service, reply):
    settings = {"terms": "rice", "universe": "crop", "services": service}
    requests = serve(..., *[reply] * 7)
    with pytest.raises(SemtorchError, match=r'no count for "crop" AND "rice".*1 are left'):
        project(**settings)
    assert project(**settings).table["projection"].tolist() == [0.25]
    assert len(requests) == 9


@pytest.mark.parametrize(
    ("service", "reply", "message"),
    [
        ("doaj", (403, "Forbidden", {}), "status 403"),
        ("arxiv", (400, ERROR_FEED, {}), r"status 400 \(bad\)"),
        ("openalex", (400, f'{{"error": "Invalid", "message": "key {KEY}"}}', {}), "key <key>"),
        ("openalex", (302, "", {"Location": "/elsewhere"}), "status 302"),
        (
            "openalex",
            (429, '{"message": "Insufficient budget.", "retryAfter": 5000}', {"Retry-After": 5000}),
            "spent for 1.4 hours",
        ),
    ],
)
def test_a_lasting_fault_stops_at_once(serve, service, reply, message):
    requests = serve(reply)
    with pytest.raises(SemtorchError, match=message):
        project(terms="rice", universe="crop", services=service)
    assert len(requests) == 1


def test_the_pace_and_a_wait_that_is_asked_for_are_kept_across_calls(serve, monkeypatch):
    assert PACES == {"doaj": 0.5, "arxiv": 3, "openalex": 0.1}
    monkeypatch.setitem(SERVICES, "doaj", replace(SERVICES["doaj"], seconds_between=0.1))
    requests = serve((429, "", {"Retry-After": "0.3"}))
    for word in ("crop", "soil"):
        project(terms="rice", universe=word, services="doaj")
    gaps = np.diff([request.at for request in requests])
    assert gaps[0] >= 0.3 and gaps.min() >= 0.1


@pytest.mark.parametrize("term", ['rice" OR "x', "ric*", "a/b", "title:x", "a,b|c", "-"])
def test_terms_that_could_be_syntax_are_refused_before_any_request(serve, term):
    requests = serve()
    with pytest.raises(SemtorchError, match="cannot be sent"):
        project(terms=["rice", term], universe="crop", services=["doaj", "arxiv"])
    assert not requests


def test_the_key_goes_only_to_its_service_and_is_written_nowhere(serve, tmp_path, caplog):
    requests = serve()
    with caplog.at_level(logging.DEBUG):
        project(terms="rice", universe="crop", services=list(SERVICES)).save(tmp_path / "out")
    assert [request.headers["Authorization"] for request in requests] == [None] * 4 + [f"Bearer {KEY}"] * 2
    assert KEY not in caplog.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize(("experiment", "says"), [("plowing", "arXiv needs up to 16"), ("rice", "DOAJ needs up to 18")])
def test_the_posters_experiments_say_what_they_need(serve, tmp_path, experiment, says):
    arguments = [Path(__file__).parents[1] / "evaluate.py", f"experiment={experiment}", "task.dry_run=true"]
    assert says in subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)
    assert not serve()

"""Asking a service for counts: at its pace, again after a passing fault, and never twice for the same one."""

import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
import numpy as np
import tenacity
from filelock import FileLock

from semtorch.errors import SemtorchError
from semtorch.files import cache_folder
from semtorch.projections.counts import Counts
from semtorch.projections.services import KEY_VARIABLE, Service, quoted
from semtorch.version import __version__

log = logging.getLogger(__name__)

_TRIES = 5
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 120
_SECONDS_BETWEEN_LINES = 30
Query = tuple[str, ...]  # quoted phrases, sorted


class _Fault(Exception):
    def __init__(self, cause: str, passing: bool = True, wait_seconds: float = 0) -> None:
        super().__init__(cause)
        self.passing = passing
        self.wait_seconds = wait_seconds


class Client:
    """For one list of terms and one universe."""

    def __init__(self, service: Service, terms: list[str], universe: list[str], max_age_days: float | None) -> None:
        self.service = service
        self._terms = list(map(quoted, terms))
        self._universe = list(map(quoted, universe))
        for phrase in (*terms, *universe):
            service.check(phrase)
        self._file = (
            cache_folder()
            / "counts"
            / f"{service.name}-{hashlib.sha256(service.address.encode()).hexdigest()[:8]}.sqlite"
        )
        self._file.parent.mkdir(parents=True, exist_ok=True)
        since = 0 if max_age_days is None else time.time() - max_age_days * 86_400
        with self._cache() as cache:
            rows = cache.execute("SELECT query, total, at FROM counts WHERE at >= ?", (since,))
            self._known = {tuple(json.loads(query)): (total, at) for query, total, at in rows}

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=60)) as cache, cache:
                cache.execute("CREATE TABLE IF NOT EXISTS counts (query TEXT PRIMARY KEY, total INTEGER, at REAL)")
                yield cache
        except sqlite3.DatabaseError as error:
            raise SemtorchError(f"The cache of counts {self._file} cannot be used ({error}). Delete it.") from None

    def _needed(self) -> list[Query]:
        """A word that is in no document needs no count with any term."""
        present = [word for word in self._universe if self._known.get((word,), (1,))[0]]
        queries = [(word,) for word in self._universe] + [_both(term, word) for word in present for term in self._terms]
        return [query for query in dict.fromkeys(queries) if query not in self._known]

    def plan(self) -> tuple[int, str]:
        requests = len(self._needed())
        duration = timedelta(seconds=round(requests * self.service.seconds_between))
        taking = f", which take {duration} or more" if requests else ""
        return requests, f"{self.service.name} needs up to {requests:,} requests{taking}."

    def counts(self) -> Counts:
        shown = time.monotonic()
        with httpx.Client(timeout=60) as http:
            needed = self._needed()
            for done, query in enumerate(needed):
                if len(query) == 2 and any(self._known.get((part,), (1,))[0] == 0 for part in query):
                    self._known[query] = 0, max(self._known.get((part,), (0, 0))[1] for part in query)
                    continue
                self._fetch(http, query, len(needed) - done)
                if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                    log.info("%s: %d of %d counts.", self.service.name, done + 1, len(needed))
                    shown = time.monotonic()
        totals = [self._known[word,] for word in self._universe]
        both = np.array(
            [
                [self._known.get(_both(term, word), total) for word, total in zip(self._universe, totals, strict=True)]
                for term in self._terms
            ]
        )
        dates = np.vectorize(lambda at: datetime.fromtimestamp(at, UTC).date().isoformat(), [object])(both[..., 1])
        return Counts.of(self.service.name, both[..., 0], np.array(totals)[:, 0], dates)

    def _fetch(self, http: httpx.Client, query: Query, left: int) -> None:
        def wait(state: tenacity.RetryCallState) -> float:
            asked = getattr(state.outcome and state.outcome.exception(), "wait_seconds", 0)
            return max(asked, _FIRST_WAIT_SECONDS * 2 ** (state.attempt_number - 1))

        retry = tenacity.retry_if_exception(lambda error: isinstance(error, _Fault) and error.passing)
        try:
            total = tenacity.Retrying(stop=tenacity.stop_after_attempt(_TRIES), wait=wait, retry=retry, reraise=True)(
                self._ask, http, query
            )
        except _Fault as fault:
            raise SemtorchError(
                f"{self.service.name} gave no count for {' AND '.join(query)}: {fault}. The counts so far are kept, "
                f"and up to {left:,} are left. Repeat the command later to go on."
            ) from None
        self._known[query] = total, time.time()
        with self._cache() as cache:
            cache.execute("REPLACE INTO counts VALUES (?, ?, ?)", (json.dumps(query), *self._known[query]))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """The pace holds across all of this user's processes: a file's time says when the last request ended."""
        last = self._file.with_suffix(".last")
        with FileLock(self._file.with_suffix(".lock")):
            pause = self.service.seconds_between
            time.sleep(np.clip(last.stat().st_mtime + pause - time.time(), 0, pause) if last.exists() else 0)
            try:
                yield
            finally:
                last.touch()
                os.utime(last, (time.time(),) * 2)

    def _ask(self, http: httpx.Client, query: Query) -> int:
        request = self.service.request(self.service.address, list(query))
        request.headers.update({"User-Agent": f"semtorch/{__version__}", "Accept": self.service.accepts})
        request.extensions["timeout"] = http.timeout.as_dict()
        try:
            with self._turn():
                reply = http.send(request)
        except httpx.HTTPError as error:
            raise _Fault(f"it could not be reached ({type(error).__name__})") from None
        status = reply.status_code
        key = os.environ.get(KEY_VARIABLE, "").strip()
        said = " ".join((reply.text.replace(key, "<key>") if key else reply.text).split())
        said = "".join(filter(str.isprintable, said.partition("<summary>")[2].partition("<")[0] or said))[:160]
        if status != 200:
            wait = _wait_asked(reply)
            if status == 429 and (wait > _LONGEST_WAIT_SECONDS or "budget" in reply.text.lower()):
                more = (
                    f"; a free key in {KEY_VARIABLE} raises it" if self.service.name == "OpenAlex" and not key else ""
                )
                raise _Fault(
                    f"its allowance is spent{f' for {wait / 3600:.1f} hours' if wait else ''}{more}", passing=False
                )
            passing = status in (408, 429, *self.service.passing) or status >= 500
            raise _Fault(f"status {status} ({said})", passing and wait <= _LONGEST_WAIT_SECONDS, wait)
        with suppress(ValueError, KeyError, TypeError, SyntaxError):  # lxml's error is a SyntaxError
            total = self.service.total(reply)
            if type(total) is int and 0 <= total < 2**53:
                return total
        raise _Fault(f"its reply has no total ({said})")


def _both(term: str, word: str) -> Query:
    return tuple(sorted({term, word}))


def _wait_asked(reply: httpx.Response) -> float:
    with suppress(ValueError, KeyError, TypeError):
        return float(reply.headers.get("Retry-After") or reply.json()["retryAfter"])
    return 0

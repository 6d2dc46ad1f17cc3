"""Public resources that are fetched from their makers on first use."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from semtorch.errors import SemtorchError
from semtorch.files import cache_folder, remove_scratch, replacing

log = logging.getLogger(__name__)


class Resource(NamedTuple):
    name: str  # SEMTORCH_<NAME>_URL names a mirror
    url: str
    size: str
    setting: str  # that takes a copy of the user's own
    # Whether a file has the published contents. Makers repack their archives, so it looks at what is inside.
    is_genuine: Callable[[Path], bool] | None = None


def download(resource: Resource) -> Path:
    """The file in the cache folder. It appears there only when it is whole."""
    import httpx
    from filelock import FileLock

    path = cache_folder() / "downloads" / resource.url.rpartition("/")[2]
    url = os.environ.get(f"SEMTORCH_{resource.name.upper()}_URL") or resource.url
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():
            return path
        remove_scratch(path)
        log.warning("Downloading %s (%s) to %s.", resource.name, resource.size, path.parent)
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=60) as reply, replacing(path) as scratch:
                if "html" in reply.raise_for_status().headers.get("content-type", ""):
                    raise httpx.HTTPError("a web page came in its place")
                with scratch.open("wb") as file:
                    file.writelines(reply.iter_bytes())
                if resource.is_genuine and not resource.is_genuine(scratch):
                    raise httpx.HTTPError("its checksum is not that of the published file")
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SemtorchError(
                f"{resource.name} could not be downloaded ({cause}). Try again, or get {resource.url} yourself and "
                f"give it as {resource.setting}=PATH."
            ) from None
    return path

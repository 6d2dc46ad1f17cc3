"""Compressed files and archives, read as streams. Nothing is unpacked to disk, and links are not followed."""

import io
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from semtorch.errors import SemtorchError
from semtorch.files import DECOMPRESSORS, READ_ERRORS, open_binary, without_compression

_MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 250_000_000
_BUFFER_BYTES = 1 << 18
_ARCHIVE_ERRORS = (*READ_ERRORS, zipfile.BadZipFile, tarfile.TarError, RuntimeError)  # the last for passwords


def is_archive(path: Path) -> bool:
    return without_compression(path).suffix.lower() in (".zip", ".tar", ".tgz")


def check_expansion(unpacked_bytes: int, packed_bytes: int, place: str) -> None:
    if unpacked_bytes > max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * packed_bytes):
        raise SemtorchError(
            f"{place} unpacks to over {_MOST_EXPANSION} times its size, which real text does not. "
            "If you trust it, unpack it yourself."
        )


class _Unpacking(io.RawIOBase):
    """Counts what comes out, to stop a bomb and to say where a cut-off file ends."""

    def __init__(self, stream: IO[bytes], packed_bytes: int, place: str) -> None:
        self._stream: Any = stream
        self._packed_bytes = packed_bytes
        self._place = place
        self._bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto(memoryview(buffer)[:_BUFFER_BYTES])
        except _ARCHIVE_ERRORS as error:
            raise _unreadable(self._place, error, self._bytes) from None
        self._bytes += size
        check_expansion(self._bytes, self._packed_bytes, self._place)
        return size


def _unreadable(place: object, error: Exception, after_bytes: int = 0) -> SemtorchError:
    where = f" past byte {after_bytes:,} of its contents" if after_bytes else ""
    return SemtorchError(f"{place} cannot be read{where} ({error}). It is cut off, damaged or locked: copy it again.")


@contextmanager
def open_file(path: Path) -> Iterator[io.BufferedReader]:
    with open_binary(path) as stream:
        if isinstance(stream, io.BufferedReader):
            yield stream
        else:
            yield io.BufferedReader(_Unpacking(stream, path.stat().st_size, str(path)), _BUFFER_BYTES)


class Archive:
    """A zip or tar file. It stays open from its first use until `close`, since a tar file is slow to rewind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._packed_bytes = path.stat().st_size
        self._handle: Any = None
        self._members: dict[str, Any] = {}
        try:
            self._list()
        except _ARCHIVE_ERRORS as error:
            last = f", after {next(reversed(self._members))}," if self._members else ""
            raise _unreadable(f"{path}{last}", error) from None
        finally:
            self.close()

    def _opened(self) -> Any:
        if self._handle is None:
            self._handle = (zipfile.ZipFile if ".zip" in map(str.lower, self.path.suffixes) else tarfile.open)(
                self.path
            )
        return self._handle

    def _list(self) -> None:
        handle = self._opened()
        unpacked = 0
        if isinstance(handle, zipfile.ZipFile):
            members = sorted(handle.infolist(), key=lambda member: PurePosixPath(member.filename).parts)
            found: Any = ((m, m.filename, m.file_size, m.filename[-1:] not in "/") for m in members)
        else:
            found = ((m, m.name, m.size, m.isreg()) for m in handle)
        for member, name, size, is_file in found:
            check_expansion(unpacked := unpacked + size + 512, self._packed_bytes, str(self.path))
            path = PurePosixPath(name.replace("\\", "/"))
            if is_file and not any(part.startswith((".", "__MACOSX")) for part in path.parts):
                self._members[str(path)] = member
        if isinstance(handle, tarfile.TarFile):  # it takes a cut between two members for the end
            handle.fileobj.seek(handle.offset)
            if handle.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("its end is missing")

    @property
    def names(self) -> list[str]:
        return list(self._members)

    @contextmanager
    def open(self, name: str) -> Iterator[io.BufferedReader]:
        handle = self._opened()
        place = f"{self.path}/{name}"
        with ExitStack() as held:
            try:
                open_member = handle.open if isinstance(handle, zipfile.ZipFile) else handle.extractfile
                stream = held.enter_context(open_member(self._members[name]))
            except _ARCHIVE_ERRORS as error:
                raise _unreadable(place, error) from None
            if decompress := DECOMPRESSORS.get(PurePosixPath(name).suffix.lower()):
                stream = held.enter_context(decompress(stream, "rb"))
            yield io.BufferedReader(_Unpacking(stream, self._packed_bytes, place), _BUFFER_BYTES)

    def close(self) -> None:
        if self._handle is not None:
            self._handle.close()
            self._handle = None

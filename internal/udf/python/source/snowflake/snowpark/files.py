"""Reads and writes the files of stages."""

from __future__ import annotations

import gzip
import io
import posixpath
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from dyntab_worker import values
from dyntab_worker.channel import SqlType
from dyntab_worker.host import Host
from snowflake.snowpark import _sql

if TYPE_CHECKING:
    from snowflake.snowpark.session import Session

_CHUNK = 1 << 20


class PutResult(NamedTuple):
    source: str
    target: str
    source_size: int
    target_size: int
    source_compression: str
    target_compression: str
    status: str
    message: str


class GetResult(NamedTuple):
    file: str
    size: int
    status: str
    message: str


class _StagedFile(io.RawIOBase):
    """Fetches only the parts that are read, so a header costs little however large its file is."""

    def __init__(self, host: Host, location: str) -> None:
        self._host, self.name, self._position = host, _sql.staged(location), 0
        first = host.ask("read", name=self.name, offset=0, size=64 << 10)
        self._start, self._size, self._tag = bytes(first.columns[0].values), first.header["size"], first.header["tag"]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("cannot seek before the start of a file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._fetch(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._fetch(16 * _CHUNK), b""))

    def _fetch(self, size: int) -> bytes:
        data = self._start[self._position : self._position + size]
        if not data and self._position < self._size:
            answer = self._host.ask("read", name=self.name, offset=self._position, size=size)
            if answer.header["tag"] != self._tag:
                raise OSError(f"{self.name} was replaced while it was being read")
            data = bytes(answer.columns[0].values)
        self._position += len(data)
        return data


class SnowflakeFile:
    @staticmethod
    def open(file_location: str, mode: str = "r", is_owner_file: bool = False, *, require_scoped_url: bool = True) -> IO[Any]:
        """Opens @stage/path with the procedure's rights. There are no scoped URLs, so the two flags have nothing to choose."""
        from snowflake.snowpark.context import get_active_session

        if mode not in ("r", "rt", "rb"):
            raise ValueError(f"a staged file opens for reading, and not in mode '{mode}'; write one with session.file.put_stream")
        file = io.BufferedReader(_StagedFile(get_active_session()._host, file_location), 64 << 10)
        return file if mode == "rb" else io.TextIOWrapper(file, encoding="utf-8")


class FileOperation:
    """session.file. The argument parallel changes no result, and has no effect."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def put(
        self,
        local_file_name: str,
        stage_location: str,
        *,
        parallel: int = 4,
        auto_compress: bool = True,
        source_compression: str = "AUTO_DETECT",
        overwrite: bool = False,
    ) -> list[PutResult]:
        settings = _sql.options({"AUTO_COMPRESS": auto_compress, "SOURCE_COMPRESSION": source_compression, "OVERWRITE": overwrite})
        statement = f"PUT {_local(local_file_name)} {_sql.literal(_sql.staged(stage_location))} {settings}"
        return [PutResult(*row) for row in self._session.sql(statement).collect()]

    def get(self, stage_location: str, target_directory: str, *, parallel: int = 10, pattern: str | None = None) -> list[GetResult]:
        settings = _sql.options({"PATTERN": pattern} if pattern else {})
        statement = f"GET {_sql.literal(_sql.staged(stage_location))} {_local(target_directory)} {settings}"
        return [GetResult(*row) for row in self._session.sql(statement).collect()]

    def put_stream(
        self, input_stream: IO[bytes], stage_location: str, *, parallel: int = 4, auto_compress: bool = True, overwrite: bool = False
    ) -> PutResult:
        if input_stream.seekable():  # One that has just been written is at its end.
            input_stream.seek(0)
        stored = data = input_stream.read()
        target = source = _sql.staged(stage_location)
        before = after = "GZIP" if data.startswith(b"\x1f\x8b") else "PARQUET" if data.startswith(b"PAR1") else "NONE"
        if auto_compress and before == "NONE":
            stored, target, after = gzip.compress(data, mtime=0), source + ".gz", "GZIP"
        content = [values.encode([stored], SqlType("BINARY"))]
        written = self._session._host.ask("write", content, name=target, overwrite=overwrite).header["done"]
        names, status = (posixpath.basename(source), posixpath.basename(target)), "UPLOADED" if written else "SKIPPED"
        return PutResult(*names, len(data), len(stored) if written else 0, before, after, status, "")

    def get_stream(self, stage_location: str, *, parallel: int = 10, decompress: bool = False) -> io.BufferedIOBase:
        file = io.BufferedReader(_StagedFile(self._session._host, stage_location), 64 << 10)
        return gzip.GzipFile(fileobj=file) if decompress else file


def _local(path: str) -> str:
    return _sql.literal("file://" + str(path).removeprefix("file://"))

"""The sign of each dimension of each vector, in memory. They shortlist the vectors that pgvector then scores.

A graph index is slow, or misses, when a reader sees a small part of it. A scan of sketches filters first, and takes
48 bytes a vector.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, TextClause, text

from ...distill.embeddings import as_text
from ...schema.bulk import as_array
from ...schema.tables.base import VECTOR_DIMENSIONS

_WORDS = VECTOR_DIMENSIONS // 64
_GONE = 0  # no audience has this id

_MEAN = text("SELECT avg(embedding)::real[] FROM (SELECT embedding FROM vectors LIMIT 5000) AS sample")
# Rows come packed, as the driver would take longer over a million of them than Postgres does.
_PACKED = """
    SELECT string_agg(
        int8send(number) || int4send(audience_id)
        || varbit_send(binary_quantize(embedding - (SELECT CAST(:centre AS halfvec)))), ''
    )
    FROM vectors WHERE is_entry = :entries {} GROUP BY number % 64
"""
_ALL, _SOME = text(_PACKED.format("")), text(_PACKED.format("AND number = ANY(:numbers)"))
_ROW = np.dtype([("number", ">i8"), ("audience", ">i4"), ("length", ">i4"), ("signs", np.uint64, _WORDS)])
_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)
_BYTE_OFFSETS = 256 * np.arange(8 * _WORDS)


class _Table:
    """Rows are only added or marked as gone, so searches need no lock."""

    def __init__(self, centre: NDArray[np.float32], room: int) -> None:
        self.centre, self.size = centre, 0
        self.numbers, self.audiences = np.zeros(room, np.int64), np.full(room, _GONE, np.intp)
        self.signs = np.zeros((_WORDS, room), np.uint64)

    def add(self, rows: NDArray[np.void]) -> None:
        new = slice(self.size, self.size + len(rows))
        self.numbers[new], self.signs[:, new], self.audiences[new] = rows["number"], rows["signs"].T, rows["audience"]
        self.size = new.stop


class Sketches:
    """Of entries, or of passages."""

    def __init__(self, *, entries: bool) -> None:
        self._entries = entries
        self._table = _Table(np.zeros(VECTOR_DIMENSIONS, np.float32), 0)

    @property
    def is_empty(self) -> bool:
        return not self._table.size

    def rebuild(self, connection: Connection) -> None:
        # Some models' vectors all point much the same way, and then their signs differ only around their mean.
        mean = np.array(connection.scalar(_MEAN) or [0] * VECTOR_DIMENSIONS, np.float32)
        centre = mean * float(mean @ mean)
        rows = self._fetch(connection, _ALL, centre)
        table = _Table(centre, len(rows) * 5 // 4)
        table.add(rows)
        self._table = table

    def reload(self, connection: Connection, numbers: list[int]) -> None:
        table = self._table
        rows = self._fetch(connection, _SOME, table.centre, numbers=as_array(numbers))
        if table.size + len(rows) > len(table.numbers):
            return self.rebuild(connection)
        outdated = np.flatnonzero(np.isin(table.numbers[: table.size], numbers))
        table.add(rows)
        table.audiences[outdated] = _GONE

    def _fetch(self, connection: Connection, query: TextClause, centre: NDArray, **values: str) -> NDArray[np.void]:
        packed = connection.scalars(query, {"entries": self._entries, "centre": as_text(centre), **values})
        return np.frombuffer(b"".join(packed), _ROW)

    def shortlist(
        self, vector: NDArray[np.float32], audiences: Sequence[int], depth: int, among: Sequence[int] | None = None
    ) -> list[int]:
        """Numbers among which nearly all of the audiences' `depth` nearest vectors are."""
        table = self._table
        signs, vector = table.signs, vector - table.centre
        readable = np.zeros(max(audiences) + 2, bool)  # the last stands for every later audience
        readable[audiences] = True
        rows = np.flatnonzero(readable.take(table.audiences[: table.size], mode="clip"))
        if among is not None:
            rows = rows[np.isin(table.numbers[rows], among)]
        most = max(2 * depth, isqrt(len(rows)))  # the more there are, the more lie close by chance
        if len(rows) > 4 * most:
            rows = rows[np.argpartition(_differing_signs(signs, rows, vector), 4 * most)[: 4 * most]]
        if len(rows) > most:
            rows = rows[np.argpartition(-_agreement(signs[:, rows], vector), most)[:most]]
        return table.numbers[rows].tolist()


def _differing_signs(signs: NDArray[np.uint64], rows: NDArray[np.intp], vector: NDArray[np.float32]) -> NDArray:
    counts = np.zeros(len(rows), np.int32)
    for start in range(0, len(rows), 32_768):  # a step's arrays stay in the processor's cache
        step = slice(start, start + 32_768)
        for column, word in zip(signs, np.packbits(vector > 0).view(np.uint64), strict=True):
            counts[step] += np.bitwise_count(column.take(rows[step]) ^ word)
    return counts


def _agreement(signs: NDArray[np.uint64], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """The sum of the vector's dimensions that are positive in each sketch: slower than counting signs, and truer."""
    by_byte = np.einsum("bd,vd->bv", vector.reshape(-1, 8), _BITS_OF_BYTES)
    return by_byte.take(np.ascontiguousarray(signs.T).view(np.uint8) + _BYTE_OFFSETS).sum(axis=1)

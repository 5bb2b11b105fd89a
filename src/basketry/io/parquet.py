"""A Parquet file or folder as a sheet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from basketry import arrays
from basketry.errors import BasketryError
from basketry.io.files import reporting
from basketry.io.options import Given, keys_rows, named_columns
from basketry.io.sheet import Sheet, plain_name

MOST_ROWS_AT_ONCE = 12_000_000
ROWS_PER_BATCH = 1 << 20
BUFFER_BYTES = 1 << 20
"""Without a buffer, Arrow reads a column's whole row group at once."""


def open_parquet(path: str, given: Given) -> Sheet:
    import pyarrow.parquet as pq

    is_folder = Path(path).is_dir()
    if is_folder:
        dataset = pq.ParquetDataset(path, buffer_size=BUFFER_BYTES, pre_buffer=False)
        if not dataset.files:
            raise BasketryError(f"the folder {path} holds no Parquet files.")
        schema, n_rows = dataset.schema, sum(part.count_rows() for part in dataset.fragments)
    else:
        dataset = pq.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False)
        schema, n_rows = dataset.schema_arrow, dataset.metadata.num_rows

    @lru_cache(maxsize=4)
    def values(name: str) -> pa.ChunkedArray:
        with reporting("read", path):
            return dataset.read([name]).column(0)

    def record_batches(wanted: list[str]) -> Iterator[pa.RecordBatch]:
        if not is_folder:
            yield from dataset.iter_batches(ROWS_PER_BATCH, columns=wanted)
            return
        # A row group at a time: a scanner reads on, however far behind its consumer is.
        for part in dataset.fragments:
            for group in part.split_by_row_group():
                yield from group.to_batches(
                    schema, wanted, batch_size=ROWS_PER_BATCH, batch_readahead=0
                )

    def batches(columns: list[int]) -> Iterator[Sheet]:
        with reporting("read", path):
            for batch in record_batches([names[at] for at in columns]):
                yield Sheet(names, len(batch), {at: batch[names[at]] for at in columns}.__getitem__)

    # pandas stores a frame's index as columns, but they hold no items.
    keys = {plain_name(name) for name, _ in named_columns(given)}
    stored = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in schema.names if name in stored and plain_name(name) not in keys]
    names = [name for name in schema.names if name not in index]
    ids = arrays.contiguous(values(index[0])) if len(index) == 1 and not keys_rows(given) else None
    sheet = Sheet(names, n_rows, lambda at: values(names[at]), ids=ids)
    lists = [at for at, name in enumerate(names) if pa.types.is_nested(schema.field(name).type)]
    is_flat = set(lists).isdisjoint(sheet.find(given.get("item"), "item"))
    return replace(sheet, batches=batches) if n_rows > MOST_ROWS_AT_ONCE and is_flat else sheet

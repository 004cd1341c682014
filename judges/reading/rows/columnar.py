"""Parquet and Arrow files."""

from collections.abc import Iterator
from pathlib import Path

from judges.reading.rows.row import Row, as_cell, keyed_row
from judges.spec.errors import InputError


def read_columnar(path: Path) -> Iterator[Row]:
    import polars as pl  # slow to import, and the other formats do not need it

    with path.open("rb") as file:
        start = file.read(6)
    try:
        if path.suffix.lower() == ".parquet":
            table = pl.scan_parquet(path, glob=False)
        elif start == b"ARROW1":
            table = pl.scan_ipc(path, glob=False)
        else:  # Arrow's stream format, which Hugging Face saves
            table = pl.read_ipc_stream(path).lazy()
        number = 0
        for batch in table.collect_batches(chunk_size=2000):
            for entry in batch.iter_rows(named=True):
                number += 1
                yield keyed_row(f"row {number}", {name: as_cell(value) for name, value in entry.items()})
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{path} is not a whole {path.suffix[1:]} file. Export it again.") from None

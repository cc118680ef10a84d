"""Write Arrow files with Polars. Usage: python write_polars.py PACKAGE_DIRECTORY OUTPUT_DIRECTORY"""

import sys
from pathlib import Path

import polars as pl

source, output = map(Path, sys.argv[1:])
frame = pl.DataFrame(
    {"record_id": pl.read_ndjson(source / "data/chunks.jsonl")["id"], "vector": [[1, 0, 0], [0, 1, 0]]},
    schema={"record_id": pl.String, "vector": pl.Array(pl.Float32, 3)},
)
frame.write_ipc(output / "polars-default.arrow")
frame.write_ipc(output / "polars-oldest.arrow", compat_level=pl.CompatLevel.oldest())
frame.write_ipc(output / "polars-zstd.arrow", compression="zstd")
frame.lazy().sink_ipc(output / "polars-sink.arrow")

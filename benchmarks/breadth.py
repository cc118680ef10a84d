"""Every other command and reading function, on inputs with another seed and another size than `toolkit` uses."""

import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.timing import Cost, measure, median, table
from benchmarks.toolkit import OURS, cells, compare, create, in_turns
from benchmarks.workloads import SHAPES, generate

_SIZE, _SEED = 0.6, 7
# The same program runs on both libraries. Opening is timed from before the import.
_READER = """
import json, sys, time
seconds, start = {}, time.perf_counter()
import octx
package = octx.open_octx(sys.argv[1])
seconds["open_octx"] = time.perf_counter() - start
import hashlib
readers = {"iter_documents": package.iter_documents, "read_payload": lambda: map(package.read_payload, package.files)}
if "data/chunks.jsonl" in package.files:
    readers |= {name: getattr(package, name) for name in ("iter_chunks", "iter_event_entities")}
if "vectors/profiles.json" in package.files:
    readers["iter_vector_batches"] = lambda: package.iter_vector_batches("chunk_content")
    readers["read_vector_table"] = lambda: [package.read_vector_table("chunk_content")]
largest = max(package.files, key=lambda path: len(package.read_payload(path))) if "iter_chunks" in readers else None
if largest:
    readers["read_payload, the largest file"] = lambda: [package.read_payload(largest)]
if largest and sys.argv[2:]:
    from isal import isal_zlib
    data = package.read_payload(largest)
    if largest.endswith(".arrow"):
        readers["floor"] = lambda: [hashlib.sha256(data)]
    else:  # the archive holds it deflated, and inflating takes longer than hashing
        deflated = isal_zlib.compress(data, 1)
        readers["floor"] = lambda: [isal_zlib.decompress(deflated, bufsize=len(data))]
times = {name: [] for name in readers}
for _ in range(15):
    for name, read in readers.items():
        start = time.perf_counter()
        for result in read():
            pass
        times[name].append(time.perf_counter() - start)
        del result  # or the next reader would be charged for freeing it
print(json.dumps(seconds | {name: sorted(each)[7] for name, each in times.items()}))
"""
# The least that each command must do with its bytes, in one thread and with no other check.
_FLOORS = {
    "inspect": """
import hashlib, sys
hashlib.file_digest(open(sys.argv[1], "rb"), "sha256")
""",
    "unpack": """
import hashlib, os, sys, zipfile
from isal import isal_zlib
zipfile.zlib, zipfile.crc32 = isal_zlib, isal_zlib.crc32
with zipfile.ZipFile(sys.argv[1]) as archive:
    for name in archive.namelist():
        os.makedirs(os.path.dirname(f"{sys.argv[2]}/{name}"), exist_ok=True)
        running = hashlib.sha256()
        with archive.open(name) as entry, open(f"{sys.argv[2]}/{name}", "wb") as file:
            while block := entry.read(2**20):
                running.update(block)
                file.write(block)
os.sync()
""",
}
_LARGE_READS = ("read_vector_table", "iter_vector_batches", "read_payload, the largest file")


def _rows(work, peer, scale, kind):
    generate(kind, work / "source", scale * _SIZE, _SEED)
    create(OURS, kind, work / "source", work / "built")
    package, out = work / "built/1.octx", work / "out"

    def timed(tool, *arguments):
        shutil.rmtree(out, ignore_errors=True)
        return measure(tool, *arguments)

    for command, *arguments in (["inspect", package], ["unpack", package, out]):
        tools = [peer, command], [OURS, command], [OURS.with_name("python"), "-c", _FLOORS[command]]
        theirs, ours, floor = in_turns([partial(timed, *tool, *arguments) for tool in tools], 15)
        # A floor is a best case: a run of it that the machine slowed would flatter us.
        yield kind, command, *cells(median(theirs), median(ours)), f"{min(ours).seconds / min(floor).seconds:.2f}"
    theirs, ours = (
        json.loads(subprocess.check_output([tool.with_name("python"), "-I", "-c", _READER, package, *more]))
        for tool, more in ((peer, []), (OURS, ["with the floor"]))
    )
    floor = ours.pop("floor", None)
    for name, seconds in ours.items():
        against_floor = f"{seconds / floor:.2f}" if floor and name in _LARGE_READS else ""
        yield kind, name, *cells(Cost(theirs[name], 0), Cost(seconds, 0)), against_floor

    page = min((work / "source").rglob("*.md"))
    measure(OURS, "create", work / "built/workspace", "--bump", "minor", "-o", work / "2.octx")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work / "key"], check=True)
    (work / "signers").write_text(f"ci@example.com {(work / 'key.pub').read_text()}")
    measure(OURS, "sign", package, "--key", work / "key")
    measure(OURS, "push", package, work / "feed")
    following = ["--previous", work / "feed", "--bump", "major", "-o", out / "next.octx"]
    for arguments in (
        ["sign", package, "--key", work / "key"],
        ["push", package, out],
        ["pull", work / "feed", "--signers", work / "signers", "-o", out / "pulled.octx"],
        ["create", work / "built/workspace", *following],
        ["cat", package, f"knowledge/{page.parent.name}/{page.name}"],
        ["diff", package, work / "2.octx"],
        ["repack", package, "-o", out / "repacked.octx"],
        ["recover", package, out / "workspace", "-o", out / "recovered.octx"],
    ):
        (cost,) = compare([lambda arguments=arguments: timed(OURS, *arguments)], 3)
        yield (
            kind,
            "create --previous" if "--previous" in arguments else arguments[0],
            "",
            f"{cost.seconds:.3f} s",
            "",
            "",
        )
    shutil.rmtree(work)


def run(work: Path, peer: Path, scale: float) -> None:
    rows = (row for kind in SHAPES for row in _rows(work / kind, peer, scale, kind))
    table(["Input", "Operation", "Peer", "Ours", "Ratio", "Ours / floor"], rows)

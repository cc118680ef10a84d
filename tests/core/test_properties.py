"""Seeded property tests: what must hold for any input."""

import hashlib
import json
import os
import tempfile
import zipfile
from contextlib import chdir, suppress
from pathlib import Path

import rfc8785
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import octx
from tests.core.builders import documents, entries, pack, rezip, structured_workspace, tree, write

seeded = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
names = st.text("abXY é知😀_#%", min_size=1, max_size=5)
if os.name == "nt":
    names = names.filter(lambda name: not name.endswith(" "))  # Windows cannot make such a folder
bodies = st.text(st.sampled_from("ab #*`[]()-:\n\r\té知😀\u2028"), max_size=80).map(lambda text: f"x{text}")
pages = st.dictionaries(
    st.lists(names, min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".md"), bodies, min_size=1, max_size=4
)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@seeded
@given(pages, st.binary(), st.randoms(), st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
def test_bytes_survive_packing_and_the_digest_survives_rezipping(source, blob, random, method):
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        write(Path("docs.octx-workspace"), {"extensions/com.example/1.0/blob": blob})
        result = pack(source)
        assert {name: document.body for name, document in documents(result).items()} == source
        files = tree(octx.unpack_octx(result.output, "out"))
        assert files == entries(result.output) and files["extensions/com.example/1.0/blob"] == blob
        shuffled = dict(random.sample(sorted(files.items()), len(files)))
        assert octx.validate_octx(rezip("again.zip", shuffled, method)).package_digest == result.package_digest


@seeded
@given(st.dictionaries(st.text(), values, max_size=4), st.lists(st.text(), unique=True, max_size=4), values)
def test_the_package_digest_is_that_of_plain_rfc_8785(unknown, paths, second_field):
    files = [{"path": path, "sha256": second_field} for path in sorted(paths, key=str.encode)]
    manifest = unknown | {"release": {"version": "1"}, "files": files}
    expected = "sha256:" + hashlib.sha256(rfc8785.dumps(manifest)).hexdigest()
    assert octx.package_digest(manifest | {"files": files[::-1]}) == expected


@seeded
@given(st.dictionaries(st.text("abyn_", min_size=1), st.text("ab1 :#'\"é\t") | st.integers() | st.lists(st.booleans())))
def test_frontmatter_keeps_its_values(metadata):
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in metadata.items())
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        assert metadata.items() <= documents(pack({"a.md": f"---\n{header}---\n"}))["a.md"].metadata.items()


def test_a_damaged_package_is_refused_or_reads_as_the_original():
    structured_workspace(target="chunk.content")
    output = octx.create_octx("ws").output
    raw, files = output.read_bytes(), entries(output)
    accepted = 0
    for place in range(0, len(raw), 3):
        flipped = raw[:place] + bytes([raw[place] ^ (1 << place % 8)]) + raw[place + 1 :]
        for damaged in (flipped, raw[:place], raw[:place] + raw[place + 1 :]):
            output.write_bytes(damaged)
            with suppress(octx.OctxError), octx.open_octx(output) as package:
                accepted += 1
                assert package.manifest == json.loads(files["manifest.json"])
                assert all(package.read_payload(path) == files[path] for path in package.files)
    assert 0 < accepted < len(raw) // 20  # only such fields as a modification time mean nothing

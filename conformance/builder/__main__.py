"""Write the generated directories afresh."""

import shutil

from .outputs import outputs
from .rules import ROOT

for directory, files in outputs().items():
    if directory.exists():
        shutil.rmtree(directory)
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    print(f"{directory.relative_to(ROOT)}: {len(files)} files")

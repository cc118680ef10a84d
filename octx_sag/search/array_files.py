"""Arrays in a saved file. They are mapped, so a process reads only what it uses, and all processes share one copy.

The file is a line of JSON with the type and shape of each array, and then their bytes, each aligned.
"""

import json
import math
import mmap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octx_sag.storage import saved
from octx_sag.storage.home import Home

Arrays = Sequence[NDArray[Any]]

_ALIGNMENT = 64


def save_arrays(home: Home, name: str, arrays: Arrays) -> None:
    """Write the file, as `saved.save` does."""
    header = json.dumps([(array.dtype.str, array.shape) for array in arrays]).encode() + b"\n"
    parts: list[bytes | memoryview] = []
    for content in (memoryview(header), *(array.reshape(-1).view(np.uint8).data for array in arrays)):
        parts += [content, bytes(-len(content) % _ALIGNMENT)]
    saved.save(home, name, parts)


def load_arrays(home: Home, name: str) -> Arrays | None:
    """The arrays, which are read-only. None if the file is not there or is cut short."""
    try:
        with open(saved.path_of(home, name), "rb") as file:
            return _arrays_in(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError:
        return None
    except (ValueError, TypeError):
        saved.discard(home, name)
        return None


def _arrays_in(content: mmap.mmap) -> Arrays:
    header = content.readline()
    arrays, end = [], len(header)
    for kind, shape in json.loads(header):
        start = end + -end % _ALIGNMENT
        arrays.append(np.frombuffer(content, kind, math.prod(shape), start).reshape(shape))
        end = start + arrays[-1].nbytes
    return arrays

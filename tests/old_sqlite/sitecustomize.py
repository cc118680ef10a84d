"""Let a Python that was built against a newer SQLite load 3.34, which lacks two functions that we never call."""

import importlib
import os
import sys

usual = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)
importlib.import_module("_sqlite3")
sys.setdlopenflags(usual)

name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # For the tests' own files. The commands that they start get the system's code page.
  PYTHONUTF8: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest -n auto -rfEs

  # The base install, from wheels alone, where isal and pyarrow have none.
  windows-arm64:
    runs-on: windows-11-arm
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --only-binary=":all:" .
      - run: |
          octx create workspace --from examples/handbook -o handbook.octx
          octx unpack handbook.octx unpacked
          octx validate unpacked

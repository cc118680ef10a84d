"""`python -m octx_conformance`."""

from .cli import main

main()

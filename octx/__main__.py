"""`python -m octx`."""

from octx.cli import main

main()

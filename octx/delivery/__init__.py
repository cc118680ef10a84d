"""Sign Releases, push them to feeds, and fetch them back verified. See `docs/reference/delivery-format.md`."""

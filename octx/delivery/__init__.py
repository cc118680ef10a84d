"""Sign Releases, push them to feeds, and fetch them back verified. `docs/delivery-format.md` has the formats."""

"""The limits that keep a hostile or broken Package from using up memory, disk or time."""

from dataclasses import dataclass

from octx.errors import OctxResourceLimitError, OctxUsageError

MIB = 2**20
GIB = 2**30


@dataclass(frozen=True)
class ArchiveLimits:
    """Sizes are in bytes. Record, batch, row and value counts are for one file."""

    max_entries: int = 500_000
    max_file_size: int = 16 * GIB
    max_total_uncompressed: int = 64 * GIB
    max_compression_ratio: float = 200
    max_jsonl_line_size: int = 16 * MIB
    max_jsonl_records: int = 50_000_000
    max_json_depth: int = 100
    max_yaml_depth: int = 100
    max_arrow_dimension: int = 65_536
    max_arrow_batches: int = 1_000_000
    max_arrow_rows: int = 50_000_000
    max_arrow_values: int = 4_000_000_000
    max_issues: int = 1_000
    # These are parsed whole, so they have lower caps.
    max_manifest_size: int = 128 * MIB
    max_document_size: int = 64 * MIB
    max_frontmatter_size: int = MIB
    max_declaration_size: int = MIB
    # For each file that is fetched from a source.
    max_download_size: int = 4 * GIB

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not value > 0:
                raise OctxUsageError(f"{name} must be a positive number, not {value!r}")

    def exceeded(self, name: str, path: str | None = None, line: int | None = None) -> OctxResourceLimitError:
        """The error for passing `max_<name>`."""
        return OctxResourceLimitError(
            f"passes the limit max_{name} of {getattr(self, f'max_{name}'):,}; "
            f"raise it with --limit {name}=N or ArchiveLimits(max_{name}=N)",
            path=path,
            line=line,
        )

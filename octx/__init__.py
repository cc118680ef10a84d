"""Pack, validate and read OCTX Packages: versioned, verifiable Markdown knowledge.

    result = octx.create_octx(source="docs")          # docs-1.0.0.octx
    report = octx.validate_octx(result.output)        # every problem, by layer
    with octx.open_octx(result.output) as package:    # validates, then reads
        for document in package.iter_documents():
            print(document.metadata["title"])

`unpack_octx`, `inspect_octx`, `diff_octx`, `repack_octx` and `recover_octx` match the commands of those names.
`sign_octx`, `push_octx` and `pull_octx` deliver a Release; `open_source` lists and fetches those of a feed.
Producers of chunks, events, entities and vectors use `write_structure` and `write_vectors`.
"""

__version__ = "0.3.0"

# Each name is imported at its first use, so that a command pays only for what it runs.
_MODULES = {
    "archiving": ["repack_octx"],
    "arrow_reading": ["read_arrow_file"],
    "authoring.creating": ["create_octx"],
    "authoring.producing": ["write_structure", "write_vectors"],
    "authoring.recovering": ["recover_octx"],
    "authoring.request": ["CreateResult"],
    "authoring.selection": ["select_files"],
    "authoring.summary": ["BuildSummary"],
    "delivery.locations": ["is_remote", "public_location"],
    "delivery.opening": ["open_source"],
    "delivery.pulling": ["previous_release", "pull_octx"],
    "delivery.pushing": ["PushResult", "push_octx"],
    "delivery.releases": ["Release"],
    "delivery.signing": ["SignResult", "sign_octx"],
    "delivery.source": ["FetchedRelease", "Source"],
    "delivery.versions": ["in_range"],
    "diffing": ["PackageDiff", "diff_octx"],
    "errors": [
        *("DerivationRequired", "OctxError", "OctxFormatError", "OctxIntegrityError", "OctxOpenError"),
        *("OctxResourceLimitError", "OctxSecurityError", "OctxUsageError", "OctxValidationError"),
        *("OutputExistsError", "ReleaseVersionError"),
        *("PushRefusedError", "ReleaseNotFoundError", "SignatureError", "SourceError", "SourceRefusedError"),
    ],
    "forking": ["second_process"],
    "format.digests": ["package_digest", "vector_config_fingerprint", "vector_profile_fingerprint"],
    "format.documents": ["Document"],
    "format.ids": ["is_id", "new_id"],
    "format.limits": ["ArchiveLimits"],
    "format.recipes": ["ROLE_RECIPES", "input_sha256", "recipe_input"],
    "format.report": ["LayerResult", "ValidationIssue", "ValidationReport"],
    "inspecting": ["inspect_octx"],
    "limit_options": ["parse_limits"],
    "package": ["OctxPackage", "open_octx", "sag_refusals", "validate_octx"],
    "signatures": ["Signer", "verify_signature"],
    "unpacking": ["unpack_octx"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBMODULES = ("attachments", "conversation", "errors", "links", "logs")
__all__ = sorted([*_HOMES, *_SUBMODULES])


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

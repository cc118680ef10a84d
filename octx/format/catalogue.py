"""Every issue code, with the remedy that a report shows beside it."""

from enum import StrEnum
from typing import Self

_FETCH = "Fetch the Package again, or ask its publisher to rebuild it."
_REFERENCE = "Add the record that it names, or remove this line."
_WRITE_VECTORS = "Write the vectors again, for example with `octx.write_vectors`."
_REATTACH = "Attach the file again with `octx create --attachments`."


class Code(StrEnum):
    """An issue code. Its value is `OCTX_` and its name."""

    remedy: str

    def __new__(cls, name: str, remedy: str = "") -> Self:
        member = str.__new__(cls, f"OCTX_{name}")
        member._value_ = f"OCTX_{name}"
        member.remedy = remedy
        return member

    # The container
    OPEN_ERROR = "OPEN_ERROR", "Check the path and its permissions."
    ARCHIVE_INVALID = "ARCHIVE_INVALID", _FETCH
    ARCHIVE_CORRUPT = "ARCHIVE_CORRUPT", _FETCH
    SECURITY_ERROR = "SECURITY_ERROR", "Do not extract it with other tools. `octx recover` saves the safe Markdown."
    RESOURCE_LIMIT = "RESOURCE_LIMIT", "Raise the limit only if you trust the input."
    FILE_UNLISTED = "FILE_UNLISTED", "Nothing to do: it is ignored. `octx repack` drops it."

    # Encodings and shapes
    JSON_INVALID = "JSON_INVALID", "Write UTF-8 JSON with no BOM, lone surrogate or non-finite number."
    JSON_DUPLICATE_KEY = "JSON_DUPLICATE_KEY", "Keep one of the two keys."
    JSONL_RECORD_TYPE = "JSONL_RECORD_TYPE", "Put one JSON object on each line."
    JSONL_EMPTY_LINE = "JSONL_EMPTY_LINE", "Delete the blank line."
    SCHEMA_VALIDATION = "SCHEMA_VALIDATION", "Correct the field."
    ID_DUPLICATE = "ID_DUPLICATE", "Give one of the two a new ID."

    # The manifest
    FORMAT_ERROR = "FORMAT_ERROR", "Check that this is a Package. `octx create --from` makes one from Markdown."
    MANIFEST_JSON_INVALID = "MANIFEST_JSON_INVALID", _FETCH
    FORMAT_VERSION_UNSUPPORTED = "FORMAT_VERSION_UNSUPPORTED", "Use a tool that reads this format version."
    RELEASE_CREATED_AT_INVALID = "RELEASE_CREATED_AT_INVALID", "Write a real UTC instant: 2026-07-12T10:00:00Z."
    ASSET_DERIVED_FROM_SELF = "ASSET_DERIVED_FROM_SELF", "Give the Derived Asset its own ID."
    MANIFEST_SELF_LISTED = "MANIFEST_SELF_LISTED", "Remove manifest.json from `files`."
    FILE_PATH_DUPLICATE = "FILE_PATH_DUPLICATE", "List each path once."
    PAYLOAD_PATH_UNSUPPORTED = "PAYLOAD_PATH_UNSUPPORTED", "Move it under extensions/<reverse.domain>/<major.minor>/."
    FILE_MISSING = "FILE_MISSING", _FETCH
    FILE_DIGEST_MISMATCH = "FILE_DIGEST_MISMATCH", "Restore the file, or keep the edit with `octx create --derive`."
    PACKAGE_DIGEST_INVALID = "PACKAGE_DIGEST_INVALID", "Write integers beyond 2^53 - 1 as strings."
    PACKAGE_DIGEST_MISMATCH = "PACKAGE_DIGEST_MISMATCH", _FETCH
    PACKAGE_DIGEST_UNEXPECTED = "PACKAGE_DIGEST_UNEXPECTED", "Fetch the Release that has the digest you expect."
    SIGNATURE_MISSING = "SIGNATURE_MISSING", "Put the Package's .sig file beside it, or fetch both with `octx pull`."
    SIGNATURE_INVALID = "SIGNATURE_INVALID", "Fetch the Package and its signature again."
    SIGNER_NOT_ALLOWED = "SIGNER_NOT_ALLOWED", "If you trust that key, add it to the signers file."
    STANDARD_PATH_UNDECLARED = "STANDARD_PATH_UNDECLARED", "Declare the capability, or leave its files out."
    CAPABILITY_DECLARATION_INVALID = "CAPABILITY_DECLARATION_INVALID", 'Declare it as {"version": "0.1"}.'
    CAPABILITY_FILE_REQUIRED = "CAPABILITY_FILE_REQUIRED", "Add the file, or do not declare the capability."
    CAPABILITY_DEPENDENCY_INVALID = "CAPABILITY_DEPENDENCY_INVALID", "Mend that layer first."
    CAPABILITY_UNSUPPORTED = "CAPABILITY_UNSUPPORTED", "Validate it with a tool that knows this capability."

    # Documents
    CONCEPT_REQUIRED = "CONCEPT_REQUIRED", "Add a Markdown page that is not index.md or log.md."
    DOCUMENT_FRONTMATTER = "DOCUMENT_FRONTMATTER", "Save the page as UTF-8, with plain YAML between two --- lines."
    DOCUMENT_TYPE_REQUIRED = "DOCUMENT_TYPE_REQUIRED", "Give `type` one non-empty text value, such as Document."
    DOCUMENT_ID_INVALID = "DOCUMENT_ID_INVALID", "Remove the value, and `octx create` adds an ID."
    DOCUMENT_ID_CHANGED = "DOCUMENT_ID_CHANGED", "Restore the earlier ID, or remove the key."
    OKF_RESERVED_INVALID = "OKF_RESERVED_INVALID", "Correct it, or rename it if it is an ordinary page."

    # sag-structured
    CHUNK_DOCUMENT_MISSING = "CHUNK_DOCUMENT_MISSING", "Use the `octx.document_id` of a document in the Package."
    CHUNK_EVENT_CHUNK_MISSING = "CHUNK_EVENT_CHUNK_MISSING", _REFERENCE
    CHUNK_EVENT_EVENT_MISSING = "CHUNK_EVENT_EVENT_MISSING", _REFERENCE
    EVENT_ENTITY_EVENT_MISSING = "EVENT_ENTITY_EVENT_MISSING", _REFERENCE
    EVENT_ENTITY_ENTITY_MISSING = "EVENT_ENTITY_ENTITY_MISSING", _REFERENCE
    SAG_EVENT_PARENT_MISSING = "SAG_EVENT_PARENT_MISSING", "Add the parent, or remove `parent_id` and `level`."
    SAG_CHUNK_ORDINAL_DUPLICATE = "SAG_CHUNK_ORDINAL_DUPLICATE", "Give each chunk of a document its own ordinal."
    SAG_EVENT_LEVEL_MISMATCH = "SAG_EVENT_LEVEL_MISMATCH", "Set `level` to the parent's level plus one."
    SAG_EVENT_CYCLE = "SAG_EVENT_CYCLE", "Make one of these events top-level."
    SAG_RELATION_DUPLICATE_PAIR = "SAG_RELATION_DUPLICATE_PAIR", "Delete the repeated line."
    SAG_DOCUMENT_HAS_CHUNK = "SAG_DOCUMENT_HAS_CHUNK", "Chunk the document, or do not declare sag-structured."
    SAG_CHUNK_HAS_EVENT = "SAG_CHUNK_HAS_EVENT", "Extract an event from the chunk, or use `--rules sag`."
    SAG_EVENT_MULTI_CHUNK = "SAG_EVENT_MULTI_CHUNK", "Tie the event to one chunk, or use `--rules core`."
    SAG_EVENT_IN_CHUNK_RELATION = "SAG_EVENT_IN_CHUNK_RELATION", "Tie the event to its chunk, or remove it."
    SAG_EVENT_IN_ENTITY_RELATION = "SAG_EVENT_IN_ENTITY_RELATION", "Tie the event to an entity, or remove it."
    SAG_ENTITY_IN_RELATION = "SAG_ENTITY_IN_RELATION", "Tie the entity to an event, or remove it."
    EVENT_COPIES_CHUNK = "EVENT_COPIES_CHUNK", "Extract statements that stand alone, or leave sag-structured out."
    RELATION_HAS_ID = "RELATION_HAS_ID", "Leave it out: the two ends of a relation are its identity."
    RELATION_HAS_TIME = "RELATION_HAS_TIME", "Leave it out: when a relation was stored is not part of the knowledge."

    # vectors
    VECTOR_CONFIG_INVALID = "VECTOR_CONFIG_INVALID", "Correct the declaration."
    VECTOR_CONFIG_FORBIDDEN = "VECTOR_CONFIG_FORBIDDEN", "Remove it: connection details and metrics stay local."
    VECTOR_FINGERPRINT_MISMATCH = "VECTOR_FINGERPRINT_MISMATCH", "Compute the fingerprint again."
    VECTOR_TARGET_REQUIRED = "VECTOR_TARGET_REQUIRED", "Add vectors/chunks.arrow, events.arrow or entities.arrow."
    VECTOR_ROLE_DUPLICATE = "VECTOR_ROLE_DUPLICATE", "Keep one profile for each role."
    VECTOR_ROLE_FILE_REQUIRED = "VECTOR_ROLE_FILE_REQUIRED", "Add the file, or remove the profile."
    VECTOR_ROLE_PROFILE_REQUIRED = "VECTOR_ROLE_PROFILE_REQUIRED", "Add the profile, or remove the file."
    VECTOR_ARROW_INVALID = "VECTOR_ARROW_INVALID", "Write the Arrow IPC file format (`pyarrow.ipc.new_file`)."
    VECTOR_COMPRESSION_UNSUPPORTED = "VECTOR_COMPRESSION_UNSUPPORTED", "Write the file without compression."
    VECTOR_NULL = "VECTOR_NULL", "Declare the column non-nullable, and give every row a value."
    VECTOR_RECORD_ID_SCHEMA = "VECTOR_RECORD_ID_SCHEMA", _WRITE_VECTORS
    VECTOR_RECORD_ID_DUPLICATE = "VECTOR_RECORD_ID_DUPLICATE", "Keep one row for each record."
    VECTOR_VALUE_SCHEMA = "VECTOR_VALUE_SCHEMA", _WRITE_VECTORS
    VECTOR_DIMENSION_MISMATCH = "VECTOR_DIMENSION_MISMATCH", "Declare the size that the vectors have."
    VECTOR_VALUE_INVALID = "VECTOR_VALUE_INVALID", "Embed that record again."
    VECTOR_COVERAGE = "VECTOR_COVERAGE", _WRITE_VECTORS
    VECTOR_INPUT_HASH_SCHEMA = "VECTOR_INPUT_HASH_SCHEMA", _WRITE_VECTORS
    VECTOR_INPUT_HASH_INVALID = "VECTOR_INPUT_HASH_INVALID", _WRITE_VECTORS

    # Attachments
    ATTACHMENT_INDEX_INVALID = "ATTACHMENT_INDEX_INVALID", _REATTACH
    ATTACHMENT_DOCUMENT_MISSING = "ATTACHMENT_DOCUMENT_MISSING", "Restore the document, or remove the attachment."
    ATTACHMENT_PATH_OWNERSHIP = "ATTACHMENT_PATH_OWNERSHIP", "Store it at files/<document_id>/<name>."
    ATTACHMENT_PATH_MISSING = "ATTACHMENT_PATH_MISSING", _REATTACH
    ATTACHMENT_DIGEST_MISMATCH = "ATTACHMENT_DIGEST_MISMATCH", _REATTACH
    ATTACHMENT_SIZE_MISMATCH = "ATTACHMENT_SIZE_MISMATCH", _REATTACH
    ATTACHMENT_ORPHAN = "ATTACHMENT_ORPHAN", "Add its line to index.jsonl, or remove the file."

    # What `create` says about a source or a workspace
    SOURCE_UNREADABLE = "SOURCE_UNREADABLE", "Correct its name or permissions, or leave it out with `--exclude`."
    WORKSPACE_CONFLICT = "WORKSPACE_CONFLICT", "Move the edit to the source, delete this copy, and pass `--from`."
    WORKSPACE_STALE = "WORKSPACE_STALE", "Replace it with the current file, or delete it."
    STRUCTURE_STALE = (
        "STRUCTURE_STALE",
        "Write it again, or drop it with `--no-capabilities`. If all of it still holds, pass `--keep-structure`.",
    )
    CONVERSATION_STALE = "CONVERSATION_STALE", "Make the same change in both, or delete the page to drop both."
    WORKSPACE_INCOMPLETE = (
        "WORKSPACE_INCOMPLETE",
        "Supply it again, or build where it is. To release without it, pass `--discard` with this path.",
    )
    IGNORE_FILE_NOT_CONSULTED = (
        "IGNORE_FILE_NOT_CONSULTED",
        "Restore the ignore file or `.git`, or pass `--exclude`. To publish the file, pass `--include`.",
    )
    CONTENT_MISSING = (
        "CONTENT_MISSING",
        "Put the text in the page, or in a file of the source's git repository that is not left out.",
    )
    PATTERN_UNMATCHED = "PATTERN_UNMATCHED", "Correct the pattern, or remove it. `--unexclude` removes an exclusion."
    FIELD_NOT_KEPT = "FIELD_NOT_KEPT", "Nothing to do, unless the new Asset's readers need it."
    STATE_LOST = "STATE_LOST", "Check the added pages. Give the exclusions again, or keep them in an `.octxignore`."
    WORKSPACE_EDITED = "WORKSPACE_EDITED", "Move the edit to the source before the source changes."
    MOVE_UNCLEAR = "MOVE_UNCLEAR", "To keep the ID, write it in the page as `octx.document_id`."
    PAGE_UNVERIFIED = "PAGE_UNVERIFIED", "Read it before you publish: it is not what the publisher wrote."
    ORIGIN_UNKNOWN = "ORIGIN_UNKNOWN", "Credit the original publisher in the pages."
    LINK_DEAD = "LINK_DEAD", "Correct the link, or leave it: dead links are allowed."
    IMAGE_LEFT_OUT = "IMAGE_LEFT_OUT", "Pass `--images` to pack local images as attachments."
    NAME_NOT_PORTABLE = "NAME_NOT_PORTABLE", "Rename it, so that the Package unpacks on every system."
    SAG_WOULD_REFUSE = "SAG_WOULD_REFUSE", "This matters only for import into the SAG application."

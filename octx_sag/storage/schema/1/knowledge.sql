-- Knowledge items, drafts, carriers and their Releases.

CREATE TABLE receipts (
    request_id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    result TEXT NOT NULL
);

-- Topics and tags.
CREATE TABLE knowledge_labels (
    label_id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    folded TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (kind, folded)
);

-- The present state of each item. It is derived from the history tables below.
CREATE TABLE knowledge_items (
    knowledge_id TEXT PRIMARY KEY,
    -- Falls with every write in the home, and is the item's rowid in the two search tables.
    recency INTEGER NOT NULL UNIQUE,
    version INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    summary TEXT NOT NULL,
    topic TEXT,
    tags TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
CREATE INDEX knowledge_items_short ON knowledge_items (substr(knowledge_id, -8));
CREATE VIRTUAL TABLE knowledge_titles USING fts5(words, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE knowledge_texts USING fts5(words, tokenize = 'porter unicode61 remove_diacritics 2');
-- Small pages let a query of several words skip more of a common word's matches.
INSERT INTO knowledge_titles (knowledge_titles, rank) VALUES ('pgsz', 1000);
INSERT INTO knowledge_texts (knowledge_texts, rank) VALUES ('pgsz', 1000);

CREATE TABLE knowledge_revisions (
    revision_id TEXT PRIMARY KEY,
    knowledge_id TEXT NOT NULL REFERENCES knowledge_items DEFERRABLE INITIALLY DEFERRED,
    number INTEGER NOT NULL,
    parent_id TEXT,
    actor TEXT NOT NULL,
    created_at TEXT NOT NULL,
    reason TEXT NOT NULL,
    digest TEXT NOT NULL,
    content TEXT NOT NULL,
    grounding TEXT NOT NULL,
    UNIQUE (knowledge_id, number)
);

CREATE TABLE knowledge_decisions (
    position INTEGER PRIMARY KEY,
    revision_id TEXT NOT NULL REFERENCES knowledge_revisions,
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    decided_at TEXT NOT NULL
);
CREATE INDEX knowledge_decisions_revision ON knowledge_decisions (revision_id);

CREATE TABLE knowledge_label_changes (
    position INTEGER PRIMARY KEY,
    knowledge_id TEXT NOT NULL REFERENCES knowledge_items DEFERRABLE INITIALLY DEFERRED,
    topic TEXT,
    tags TEXT NOT NULL,
    actor TEXT NOT NULL,
    changed_at TEXT NOT NULL
);
CREATE INDEX knowledge_label_changes_item ON knowledge_label_changes (knowledge_id);

CREATE TABLE knowledge_relations (
    source_id TEXT NOT NULL REFERENCES knowledge_items,
    type TEXT NOT NULL,
    target_id TEXT NOT NULL REFERENCES knowledge_items,
    weight REAL,
    -- Private: a person's words, or a draft's selectors as JSON.
    evidence TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at TEXT NOT NULL,
    removed_at TEXT
);
CREATE INDEX knowledge_relations_source ON knowledge_relations (source_id);
CREATE INDEX knowledge_relations_target ON knowledge_relations (target_id);

-- Each time that a revision was handed to an assistant.
CREATE TABLE knowledge_reuses (
    revision_id TEXT NOT NULL REFERENCES knowledge_revisions,
    used_at TEXT NOT NULL
);
CREATE INDEX knowledge_reuses_revision ON knowledge_reuses (revision_id);

CREATE TABLE draft_batches (
    batch_id TEXT PRIMARY KEY,
    provider TEXT NOT NULL,
    request_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    provenance TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (provider, request_id)
);
CREATE INDEX draft_batches_short ON draft_batches (substr(batch_id, -8));

CREATE TABLE drafts (
    position INTEGER PRIMARY KEY,
    draft_id TEXT NOT NULL UNIQUE,
    batch_id TEXT NOT NULL REFERENCES draft_batches,
    client_bundle_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    knowledge_type TEXT NOT NULL,
    topic TEXT NOT NULL,
    warnings TEXT NOT NULL,
    knowledge_id TEXT REFERENCES knowledge_items,
    -- The relations that the reviewer let stand, as indexes into the bundle's.
    kept_relations TEXT NOT NULL DEFAULT '[]',
    actor TEXT,
    reason TEXT,
    resolved_at TEXT,
    bundle TEXT NOT NULL,
    UNIQUE (batch_id, client_bundle_id)
);
CREATE INDEX drafts_short ON drafts (substr(draft_id, -8));
CREATE INDEX drafts_status ON drafts (status);
CREATE INDEX drafts_item ON drafts (knowledge_id);

-- Every kind of carrier. Its newest version is the baseline for the next.
CREATE TABLE carriers (
    carrier_id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    -- The producer's .octx/state.json after the last Release: the Asset's identity.
    asset_state BLOB,
    -- For a Derived Asset, the manifest of the Package that it started from.
    source_manifest TEXT
);

CREATE TABLE carrier_versions (
    carrier_id TEXT NOT NULL REFERENCES carriers,
    number INTEGER NOT NULL,
    -- Of the managed section as it was generated, to tell a hand edit from an older copy.
    section_digest TEXT,
    record TEXT NOT NULL,
    PRIMARY KEY (carrier_id, number)
);

CREATE TABLE carrier_blobs (
    sha256 TEXT PRIMARY KEY,
    data BLOB NOT NULL
);

-- Where a local carrier was written to or read from, and the files that were there.
CREATE TABLE carrier_copies (
    path TEXT PRIMARY KEY,
    carrier_id TEXT NOT NULL REFERENCES carriers,
    files_digest TEXT NOT NULL
);

-- OCTX IDs, minted once and never reassigned.
CREATE TABLE carrier_ids (
    carrier_id TEXT NOT NULL REFERENCES carriers,
    kind TEXT NOT NULL,
    local_key TEXT NOT NULL,
    octx_id TEXT NOT NULL,
    PRIMARY KEY (carrier_id, kind, local_key)
) WITHOUT ROWID;

CREATE TABLE carrier_releases (
    position INTEGER PRIMARY KEY,
    carrier_id TEXT NOT NULL REFERENCES carriers,
    version TEXT NOT NULL,
    carrier_version INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    content_digest TEXT NOT NULL,
    asset_id TEXT,
    package_digest TEXT,
    created_at TEXT NOT NULL,
    -- The .octx file, committed with the Release so that neither exists without the other.
    package BLOB
);
CREATE INDEX carrier_releases_carrier ON carrier_releases (carrier_id);

-- One row for each installed Asset. Keys are never used again, so a cache cannot mistake one for another.
CREATE TABLE installations (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    asset_id TEXT NOT NULL UNIQUE,
    package_digest TEXT NOT NULL,  -- the Release that serves
    state TEXT NOT NULL CHECK (state IN ('installed', 'indexing', 'ready', 'degraded')),
    reason TEXT,
    local_name TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    chunks INTEGER NOT NULL DEFAULT 0,
    -- These rise with each change to the chunks and to the vectors: what search holds in memory is tied to them.
    chunk_generation INTEGER NOT NULL DEFAULT 0,
    vector_generation INTEGER NOT NULL DEFAULT 0,
    embedder TEXT  -- the name of the vector space that was filled last
);

-- Every Release that has served. Its Package is kept as packages/<digest>.octx.
CREATE TABLE installed_releases (
    key INTEGER PRIMARY KEY,
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    package_digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    created_at TEXT NOT NULL,
    derived_from TEXT,
    rules TEXT NOT NULL,
    structure TEXT NOT NULL CHECK (structure IN ('valid', 'absent', 'invalid')),
    has_vectors INTEGER NOT NULL,  -- valid ones
    recovered_from TEXT  -- a hash of the invalid Package that it was recovered from
);
CREATE INDEX installed_releases_by_installation ON installed_releases (installation);

CREATE TABLE installation_history (
    key INTEGER PRIMARY KEY,
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    at TEXT NOT NULL,
    action TEXT NOT NULL,
    package_digest TEXT NOT NULL,
    confirmed TEXT NOT NULL
);
CREATE INDEX installation_history_by_installation ON installation_history (installation);

-- The rest is the index of the Release that serves.

CREATE TABLE installed_documents (
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    document_id TEXT NOT NULL,
    path TEXT NOT NULL,
    title TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (installation, document_id)
);
CREATE INDEX installed_documents_by_path ON installed_documents (installation, path, document_id, sha256, title);

-- A chunk's key is its Installation's key times 2^40, plus a serial number: each Installation is one range of keys.
CREATE TABLE chunks (
    key INTEGER PRIMARY KEY,
    chunk_id TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    title TEXT NOT NULL,  -- its document's
    heading TEXT NOT NULL,
    text TEXT NOT NULL,
    events TEXT NOT NULL,  -- the words of its events and entities
    names TEXT NOT NULL  -- a JSON list, in the order of chunk_links.entities
);

-- The narrow half of a chunk, which search and upgrades read for all chunks. A list is of little-endian int64.
CREATE TABLE chunk_links (
    key INTEGER PRIMARY KEY,
    document_id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,  -- of all that the Package says about it
    input_sha256 BLOB NOT NULL,  -- of what a model reads of it
    extractor TEXT,  -- whose extraction is linked in
    entities BLOB NOT NULL,  -- the entities or names that it mentions
    subjects BLOB NOT NULL,  -- those that its title or heading names
    headings BLOB NOT NULL  -- its title and heading, as names
);

CREATE VIRTUAL TABLE chunk_words USING fts5 (
    heading, text, events, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO chunk_words (chunk_words, rank) VALUES ('rank', 'bm25(2.0, 1.0, 0.3)');
-- Bytes of new words to gather before writing them out. The default makes a large install merge all the time.
INSERT INTO chunk_words (chunk_words, rank) VALUES ('hashsize', 16777216);

-- Vectors and extractions are found by their input, and outlive an upgrade, so no text is paid for twice.

CREATE TABLE vector_spaces (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    declaration TEXT NOT NULL,
    probe BLOB NOT NULL,  -- the vector of a fixed text, which tells when another model answers to the same name
    UNIQUE (installation, embedder)
);

CREATE TABLE chunk_vectors (
    space INTEGER NOT NULL REFERENCES vector_spaces ON DELETE CASCADE,
    input_sha256 BLOB NOT NULL,
    vector BLOB NOT NULL,  -- little-endian float32, of unit length
    UNIQUE (space, input_sha256)
);

CREATE TABLE chunk_extractions (
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    extractor TEXT NOT NULL,
    input_sha256 BLOB NOT NULL,
    events TEXT NOT NULL,
    UNIQUE (installation, extractor, input_sha256)
);

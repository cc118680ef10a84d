-- An Asset has at most one Installation of the user's own, and one more for each Release that a project pins.
CREATE TABLE installations_2 (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, so a cache cannot mistake one for another
    asset_id TEXT NOT NULL,
    package_digest TEXT NOT NULL,  -- the Release that serves
    state TEXT NOT NULL CHECK (state IN ('installed', 'indexing', 'ready', 'degraded')),
    reason TEXT,
    local_name TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    chunks INTEGER NOT NULL DEFAULT 0,
    -- These rise with each change to the chunks and to the vectors: what search holds in memory is tied to them.
    chunk_generation INTEGER NOT NULL DEFAULT 0,
    vector_generation INTEGER NOT NULL DEFAULT 0,
    embedder TEXT,  -- the name of the vector space that was filled last
    -- own: made by `install`. pinned: shared by the projects that pin its Release, and never switched.
    -- cached: pinned by none any more, and without a text index. removed: uninstalled, with rows still to delete.
    role TEXT NOT NULL DEFAULT 'own' CHECK (role IN ('own', 'pinned', 'cached', 'removed')),
    cached_order INTEGER  -- the higher, the later it became cached
);
INSERT INTO installations_2 SELECT *, 'own', NULL FROM installations;
DELETE FROM sqlite_sequence WHERE name = 'installations_2';
INSERT INTO sqlite_sequence SELECT 'installations_2', seq FROM sqlite_sequence WHERE name = 'installations';
DROP TABLE installations;
ALTER TABLE installations_2 RENAME TO installations;
CREATE UNIQUE INDEX installations_own ON installations (asset_id) WHERE role = 'own';
CREATE UNIQUE INDEX installations_shared ON installations (package_digest) WHERE role IN ('pinned', 'cached');

-- Every Release that has served. Unless it is pruned, its Package is kept as packages/<digest>.octx.
CREATE TABLE installed_releases_2 (
    key INTEGER PRIMARY KEY,
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    package_digest TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    created_at TEXT NOT NULL,
    derived_from TEXT,
    rules TEXT NOT NULL,
    structure TEXT NOT NULL CHECK (structure IN ('valid', 'absent', 'invalid')),
    has_vectors INTEGER NOT NULL,  -- valid ones
    recovered_from TEXT,  -- a hash of the invalid Package that it was recovered from
    left_out TEXT NOT NULL DEFAULT '{}',  -- by that recovery: the reason for each path
    source TEXT,  -- the feed or URL that it came from, without credentials
    signer TEXT,  -- the fingerprint of the key that signed it
    limits TEXT NOT NULL DEFAULT '{}',  -- those that the user raised to install it
    is_pruned INTEGER NOT NULL DEFAULT 0,
    UNIQUE (installation, package_digest)
);
INSERT INTO installed_releases_2 SELECT *, '{}', NULL, NULL, '{}', 0 FROM installed_releases;
DROP TABLE installed_releases;
ALTER TABLE installed_releases_2 RENAME TO installed_releases;
CREATE INDEX installed_releases_by_digest ON installed_releases (package_digest);

-- The key that last signed each Asset. It outlives the Installation, as a known host outlives a connection.
CREATE TABLE remembered_signers (
    asset_id TEXT PRIMARY KEY,
    signer TEXT NOT NULL
);

-- Inputs that have a vector or an extraction, and that the Release which serves does not need.
CREATE TABLE unused_inputs (
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    input_sha256 BLOB NOT NULL,
    since INTEGER NOT NULL,  -- how many switches the Installation had had
    PRIMARY KEY (installation, input_sha256)
) WITHOUT ROWID;

-- What each project sees. `project` is its folder.
CREATE TABLE project_pins (
    project TEXT NOT NULL,
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    name TEXT NOT NULL,  -- in octx.toml
    source TEXT NOT NULL,
    signer TEXT,
    signers_sha256 TEXT,  -- of the list of signers that the signature was checked against
    PRIMARY KEY (project, installation)
);

-- The higher version that a source had when it was last asked, so that it can be shown without asking again.
CREATE TABLE available_updates (
    project TEXT NOT NULL,  -- empty for the user's own Installations
    installation INTEGER NOT NULL REFERENCES installations ON DELETE CASCADE,
    version TEXT NOT NULL,
    PRIMARY KEY (project, installation)
);

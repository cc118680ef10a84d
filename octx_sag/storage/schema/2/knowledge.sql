-- Each time that an ignored draft was made pending again.
CREATE TABLE draft_reopenings (
    draft_id TEXT NOT NULL REFERENCES drafts (draft_id),
    ignored_by TEXT,
    ignored_for TEXT,
    ignored_at TEXT,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL,
    reopened_at TEXT NOT NULL
);

-- The files that a derived carrier takes over from its Package unchanged, such as other extensions.
CREATE TABLE carrier_inherited_files (
    carrier_id TEXT NOT NULL REFERENCES carriers,
    path TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (carrier_id, path)
);

CREATE TABLE carrier_uses (
    position INTEGER PRIMARY KEY,
    carrier_id TEXT NOT NULL REFERENCES carriers,
    body TEXT NOT NULL
);
CREATE INDEX carrier_uses_carrier ON carrier_uses (carrier_id);

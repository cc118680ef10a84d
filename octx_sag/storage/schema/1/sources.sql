-- Source windows, entities, link reviews, the library and evaluations.
-- `body` is the record as JSON. Other columns are there to find it, and `runner` names the lock of a running process.

-- Each request is stored before it is sent, and each outcome once, before it is decoded.
CREATE TABLE model_calls (
    call_id TEXT PRIMARY KEY,
    request TEXT NOT NULL,
    model TEXT,
    outcome TEXT
);

CREATE TABLE source_windows (
    window_id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE INDEX source_windows_short ON source_windows (substr(window_id, -8));

CREATE TABLE extractions (
    extraction_id TEXT PRIMARY KEY,
    window_id TEXT NOT NULL REFERENCES source_windows,
    runner TEXT,
    body TEXT NOT NULL
);
CREATE INDEX extractions_short ON extractions (substr(extraction_id, -8));
CREATE INDEX extractions_window ON extractions (window_id);
CREATE INDEX extractions_running ON extractions (runner) WHERE runner IS NOT NULL;

CREATE TABLE analyses (
    analysis_id TEXT PRIMARY KEY,
    window_id TEXT NOT NULL UNIQUE REFERENCES source_windows,
    revision INTEGER NOT NULL
);

CREATE TABLE analysis_revisions (
    analysis_id TEXT NOT NULL REFERENCES analyses,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (analysis_id, revision)
);

-- Every entity that an analysis ever had.
CREATE TABLE window_entities (
    entity_id TEXT PRIMARY KEY,
    analysis_id TEXT NOT NULL REFERENCES analyses,
    -- NULL once it is merged away.
    revision INTEGER,
    level TEXT NOT NULL,
    status TEXT NOT NULL
);
CREATE INDEX window_entities_short ON window_entities (substr(entity_id, -8));
CREATE INDEX window_entities_analysis ON window_entities (analysis_id);

-- The recall keys of the entities in each analysis's head revision.
CREATE TABLE window_entity_names (
    name TEXT NOT NULL,
    entity_id TEXT NOT NULL REFERENCES window_entities,
    PRIMARY KEY (name, entity_id)
) WITHOUT ROWID;
CREATE INDEX window_entity_names_entity ON window_entity_names (entity_id);

CREATE TABLE link_reviews (
    review_id TEXT PRIMARY KEY,
    pair TEXT NOT NULL,
    state TEXT NOT NULL,
    runner TEXT,
    body TEXT NOT NULL
);
CREATE INDEX link_reviews_short ON link_reviews (substr(review_id, -8));
CREATE INDEX link_reviews_pair ON link_reviews (pair);
CREATE INDEX link_reviews_state ON link_reviews (state);
CREATE INDEX link_reviews_running ON link_reviews (runner) WHERE runner IS NOT NULL;

CREATE TABLE library_objects (
    object_id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    label TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE INDEX library_objects_short ON library_objects (substr(object_id, -8));

CREATE TABLE library_revisions (
    object_id TEXT NOT NULL REFERENCES library_objects,
    revision INTEGER NOT NULL,
    -- The receipt of a link review: it can make only one revision.
    review_id TEXT UNIQUE REFERENCES link_reviews,
    body TEXT NOT NULL,
    PRIMARY KEY (object_id, revision)
);

-- The members of each object's head revision. The key gives an entity at most one owner.
CREATE TABLE library_members (
    entity_id TEXT PRIMARY KEY REFERENCES window_entities,
    object_id TEXT NOT NULL REFERENCES library_objects,
    entity_revision INTEGER NOT NULL
);
CREATE INDEX library_members_object ON library_members (object_id);

CREATE TABLE evaluations (
    evaluation_id TEXT PRIMARY KEY,
    baseline_carrier TEXT NOT NULL,
    candidate_carrier TEXT NOT NULL,
    state TEXT NOT NULL,
    runner TEXT,
    body TEXT NOT NULL
);
CREATE INDEX evaluations_running ON evaluations (runner) WHERE runner IS NOT NULL;

CREATE TABLE carrier_adoptions (
    position INTEGER PRIMARY KEY,
    carrier_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX carrier_adoptions_carrier ON carrier_adoptions (carrier_id);

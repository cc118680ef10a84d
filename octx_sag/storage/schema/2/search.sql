-- What a page says about itself, on its first chunk; and where a rebuilt chunk is in the page's body.
ALTER TABLE chunks ADD COLUMN about TEXT NOT NULL DEFAULT '';
ALTER TABLE chunks ADD COLUMN start_line INTEGER;
ALTER TABLE chunks ADD COLUMN end_line INTEGER;
ALTER TABLE chunk_links ADD COLUMN size INTEGER NOT NULL DEFAULT 0;  -- in words

-- The index keeps its own copy of the words. Exact names are looked up in it, and it can forget a chunk even if
-- another version of Python or of the Markdown parser would spell that chunk differently.
DROP TABLE chunk_words;
CREATE VIRTUAL TABLE chunk_words USING fts5 (
    heading, text, events, about, parts,
    columnsize = 0, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
-- Bytes of new words to gather before writing them out. The default makes a large install merge all the time.
INSERT INTO chunk_words (chunk_words, rank) VALUES ('hashsize', 16777216);
CREATE VIRTUAL TABLE chunk_word_places USING fts5vocab (chunk_words, instance);

-- A provisional vector serves until the right one is made. Those of version 1 were made of markup too, and of a
-- chunk's beginning only. An endpoint's stay, since making them again may cost money.
ALTER TABLE chunk_vectors ADD COLUMN provisional INTEGER NOT NULL DEFAULT 0;
UPDATE chunk_vectors SET provisional = 1
WHERE space IN (SELECT key FROM vector_spaces WHERE embedder NOT LIKE 'endpoint:%');
CREATE INDEX chunk_vectors_provisional ON chunk_vectors (space, input_sha256) WHERE provisional;

-- Installations whose chunks are still those of version 1. Making them anew takes the kept Package.
CREATE TABLE outdated_indexes (installation INTEGER PRIMARY KEY REFERENCES installations ON DELETE CASCADE);
INSERT INTO outdated_indexes SELECT key FROM installations;

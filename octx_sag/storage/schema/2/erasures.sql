-- A row says that text was deleted, and that the store's files may still hold copies of it.
CREATE TABLE erasures_due (key INTEGER PRIMARY KEY AUTOINCREMENT);
-- Schema 1 left the text of what it deleted in the files.
INSERT INTO erasures_due SELECT NULL FROM sqlite_sequence WHERE name = 'installations';

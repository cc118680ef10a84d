-- A row says that text was deleted, and that the store's files may still hold copies of it.
CREATE TABLE erasures_due (key INTEGER PRIMARY KEY AUTOINCREMENT);

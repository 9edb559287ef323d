-- Someone who cannot make a fist

ALTER TABLE people ADD COLUMN no_fist INTEGER NOT NULL DEFAULT 0;

-- Staff lists

-- What the administrator has said that a column means, and what a value in a status column means.
CREATE TABLE column_answers (heading TEXT PRIMARY KEY, meaning TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE status_answers (
    heading TEXT NOT NULL,
    value TEXT NOT NULL,
    active INTEGER NOT NULL,
    PRIMARY KEY (heading, value)
) WITHOUT ROWID;

-- The groups that a list last gave each person, which the next list may take away. Version 1 did
-- not record where a membership came from, so all of those count as a list's.
CREATE TABLE listed_groups (
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    group_id INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
    PRIMARY KEY (person_id, group_id)
) WITHOUT ROWID;
INSERT INTO listed_groups SELECT person_id, group_id FROM group_members;

-- Times are Unix seconds. A link's or a session's token is stored only as its SHA-256 digest.

CREATE TABLE logins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('administrator', 'receptionist')),
    password_hash TEXT -- NULL until its link is used
);

CREATE TABLE links (
    digest BLOB PRIMARY KEY,
    login_id INTEGER REFERENCES logins ON DELETE CASCADE, -- NULL: it makes the first administrator
    ends_at REAL NOT NULL
);

CREATE TABLE sessions (
    digest BLOB PRIMARY KEY,
    login_id INTEGER NOT NULL REFERENCES logins ON DELETE CASCADE,
    started_at REAL NOT NULL,
    used_at REAL NOT NULL
);

-- The name is a digest, because people sometimes type their password into that field.
CREATE TABLE wrong_guesses (name BLOB NOT NULL, address TEXT NOT NULL, time REAL NOT NULL);

-- Where `serve` last listened, so that a command can print a whole link.
CREATE TABLE server (id INTEGER PRIMARY KEY CHECK (id = 1), url TEXT NOT NULL);

-- Someone who cannot make a fist

ALTER TABLE people ADD COLUMN no_fist INTEGER NOT NULL DEFAULT 0;

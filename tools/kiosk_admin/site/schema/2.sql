-- Someone who cannot make a fist

ALTER TABLE people ADD COLUMN no_fist INTEGER NOT NULL DEFAULT 0;

-- Limits with a time of day, as ISO times with an offset. `starts_at` lies on the day `valid_from`,
-- and `ends_at` on the day `valid_until`.

ALTER TABLE people ADD COLUMN starts_at TEXT;
ALTER TABLE people ADD COLUMN ends_at TEXT;
ALTER TABLE people ADD COLUMN suspended_until TEXT;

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

-- What a restored site has learnt from its doors

-- People whom the doors know and the site has lost, until the next bundle is built.
CREATE TABLE lost_people (id TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE remembered_revocations (person_id TEXT PRIMARY KEY) WITHOUT ROWID;

-- An erased person's id leaves the events

UPDATE door_events SET person_id = NULL, event = json_remove(event, '$.person_id')
WHERE person_id IN (SELECT person_id FROM erasures);

-- Every card and PIN hash that a person has given up, so that doors can be told without a bundle

CREATE TABLE former_credentials (
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    credential NOT NULL,
    PRIMARY KEY (person_id, credential)
) WITHOUT ROWID;
INSERT INTO former_credentials SELECT person_id, credential FROM taken_back;

CREATE TRIGGER card_removed AFTER DELETE ON cards
WHEN EXISTS (SELECT 1 FROM people WHERE id = OLD.person_id)
BEGIN
    INSERT INTO former_credentials VALUES (OLD.person_id, OLD.card) ON CONFLICT DO NOTHING;
    INSERT INTO change VALUES ('removed_credential');
END;
CREATE TRIGGER pin_removed AFTER UPDATE OF pin_hash ON people
WHEN OLD.pin_hash IS NOT NULL AND OLD.pin_hash IS NOT NEW.pin_hash AND NEW.status != 'revoked'
BEGIN
    INSERT INTO former_credentials VALUES (OLD.id, OLD.pin_hash) ON CONFLICT DO NOTHING;
    INSERT INTO change VALUES ('removed_credential');
END;

-- The names that people had before, which an old folder or staff list may still use

CREATE TABLE former_names (
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (person_id, name)
) WITHOUT ROWID;

CREATE TRIGGER person_renamed AFTER UPDATE OF name ON people
WHEN NEW.name_key != OLD.name_key
BEGIN INSERT INTO former_names VALUES (OLD.id, OLD.name) ON CONFLICT DO NOTHING; END;

-- Enrolled hands that were also given under another name. Doors do not get a withheld one.

CREATE TABLE disputes (
    hand_id INTEGER NOT NULL REFERENCES hands ON DELETE CASCADE,
    claimant_id TEXT REFERENCES people ON DELETE SET NULL, -- null if the site does not have them
    withheld INTEGER NOT NULL
);
CREATE INDEX disputes_by_hand ON disputes (hand_id);
CREATE INDEX disputes_by_claimant ON disputes (claimant_id);

CREATE TRIGGER claimant_shut_out AFTER UPDATE OF status ON people
WHEN NEW.status != 'active'
BEGIN UPDATE disputes SET withheld = 1 WHERE claimant_id = NEW.id; END;
CREATE TRIGGER claimant_erased BEFORE DELETE ON people
BEGIN UPDATE disputes SET withheld = 1 WHERE claimant_id = OLD.id; END;

CREATE TRIGGER dispute_opened AFTER INSERT ON disputes WHEN NEW.withheld
BEGIN INSERT INTO change VALUES ('hands'); END;
CREATE TRIGGER hand_withheld AFTER UPDATE OF withheld ON disputes WHEN NOT OLD.withheld
BEGIN INSERT INTO change VALUES ('hands'); END;
CREATE TRIGGER dispute_settled AFTER DELETE ON disputes WHEN OLD.withheld
BEGIN INSERT INTO change VALUES ('hands'); END;

-- Self-enrolment

CREATE TABLE invitations (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL UNIQUE REFERENCES people ON DELETE CASCADE,
    code_seed TEXT, -- the one-time code derives from this and the site's secret
    code_hash BLOB,
    consent TEXT, -- how it was given beforehand
    expires_at REAL NOT NULL
);

CREATE TABLE waiting_enrolments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    source TEXT NOT NULL,
    made_at REAL NOT NULL,
    consent TEXT NOT NULL,
    consent_until TEXT
);
CREATE INDEX waiting_enrolments_by_person ON waiting_enrolments (person_id);

CREATE TABLE waiting_crops (
    enrolment_id INTEGER NOT NULL REFERENCES waiting_enrolments ON DELETE CASCADE,
    track TEXT,
    landmarks BLOB NOT NULL,
    image BLOB NOT NULL
);
CREATE INDEX waiting_crops_by_enrolment ON waiting_crops (enrolment_id);

CREATE TRIGGER invitation_added AFTER INSERT ON invitations
BEGIN INSERT INTO change VALUES ('invitations'); END;
CREATE TRIGGER invitation_changed AFTER UPDATE ON invitations
BEGIN INSERT INTO change VALUES ('invitations'); END;
CREATE TRIGGER invitation_removed AFTER DELETE ON invitations
BEGIN INSERT INTO change VALUES ('invitations'); END;

CREATE TRIGGER revocation_ends_enrolment AFTER UPDATE OF status ON people
WHEN NEW.status = 'revoked'
BEGIN
    DELETE FROM invitations WHERE person_id = NEW.id;
    DELETE FROM waiting_enrolments WHERE person_id = NEW.id;
END;
CREATE TRIGGER withdrawn_consent_ends_enrolment AFTER UPDATE OF consent ON people
WHEN NEW.consent IS NULL
BEGIN
    DELETE FROM invitations WHERE person_id = NEW.id;
    DELETE FROM waiting_enrolments WHERE person_id = NEW.id;
END;

-- The changes that doors lack

ALTER TABLE doors ADD COLUMN withdrawals_number INTEGER; -- the last that it took without a bundle

-- A door lacks a kind of change until it holds a bundle numbered above `after_bundle`.
CREATE TABLE changes (kind TEXT PRIMARY KEY, after_bundle INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO changes SELECT column1, -1 FROM (VALUES
    ('suspension'), ('removed_credential'), ('keys'), ('restore'), ('hands'), ('credentials'),
    ('groups'), ('rules'), ('invitations'));
INSERT INTO changes VALUES
    ('revocation', coalesce((SELECT value FROM settings WHERE name = 'revocation_after_bundle'), -1)),
    ('erasure', max(
        coalesce((SELECT max(after_bundle) FROM erasures), -1),
        coalesce((SELECT value FROM settings WHERE name = 'withdrawal_after_bundle'), -1))),
    -- Version 1 noted no other changes, so any may be waiting.
    ('people', coalesce((SELECT value FROM settings WHERE name = 'bundle_number'), -1));
DELETE FROM settings WHERE name IN ('revocation_after_bundle', 'withdrawal_after_bundle');

-- Inserting a kind here notes a change of that kind.
CREATE VIEW change (kind) AS SELECT kind FROM changes;
CREATE TRIGGER note_change INSTEAD OF INSERT ON change
BEGIN
    UPDATE changes SET after_bundle = value FROM settings
    WHERE kind = NEW.kind AND name = 'bundle_number' AND after_bundle != value;
END;

CREATE TRIGGER person_changed AFTER UPDATE ON people
BEGIN
    INSERT INTO change VALUES (CASE
        WHEN NEW.status = 'suspended' AND NEW.suspended_until IS NOT OLD.suspended_until
            THEN 'suspension'
        WHEN NEW.status = OLD.status THEN iif(NEW.pin_hash IS OLD.pin_hash, 'people', 'credentials')
        WHEN NEW.status = 'revoked' THEN 'revocation'
        WHEN NEW.status = 'suspended' THEN 'suspension'
        ELSE 'people' END);
END;
CREATE TRIGGER person_added AFTER INSERT ON people
BEGIN INSERT INTO change VALUES ('people'); END;
CREATE TRIGGER card_added AFTER INSERT ON cards
BEGIN INSERT INTO change VALUES ('credentials'); END;
CREATE TRIGGER picture_added AFTER INSERT ON pictures
BEGIN INSERT INTO change VALUES ('hands'); END;
CREATE TRIGGER picture_removed AFTER DELETE ON pictures
BEGIN INSERT INTO change VALUES ('hands'); END;
CREATE TRIGGER member_added AFTER INSERT ON group_members
BEGIN INSERT INTO change VALUES ('groups'); END;
CREATE TRIGGER member_removed AFTER DELETE ON group_members
WHEN (SELECT status FROM people WHERE id = OLD.person_id) != 'revoked'
BEGIN INSERT INTO change VALUES ('groups'); END;
CREATE TRIGGER key_retired AFTER INSERT ON retired_keys
BEGIN INSERT INTO change VALUES ('keys'); END;
CREATE TRIGGER grant_added AFTER INSERT ON grants
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER grant_removed AFTER DELETE ON grants
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER window_added AFTER INSERT ON windows
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER window_removed AFTER DELETE ON windows
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER holiday_added AFTER INSERT ON holidays
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER holiday_removed AFTER DELETE ON holidays
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER grouped_door_added AFTER INSERT ON door_group_members
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER grouped_door_removed AFTER DELETE ON door_group_members
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER door_changed AFTER UPDATE OF name, opening_schedule_id, second_factor ON doors
BEGIN INSERT INTO change VALUES ('rules'); END;
CREATE TRIGGER timezone_set AFTER INSERT ON settings
WHEN NEW.name = 'timezone'
BEGIN INSERT INTO change VALUES ('rules'); END;

-- Searching the events. `kept_at` is when one arrived, or for older ones the time of this upgrade.

ALTER TABLE door_events ADD COLUMN kind TEXT;
ALTER TABLE door_events ADD COLUMN reason TEXT;
ALTER TABLE door_events ADD COLUMN score REAL;
ALTER TABLE door_events ADD COLUMN kept_at INTEGER;
UPDATE door_events SET kind = event ->> 'kind', reason = coalesce(event ->> 'reason', ''),
    score = event ->> 'score', kept_at = unixepoch();
CREATE INDEX door_events_by_kind ON door_events (kind, time);
CREATE INDEX door_events_by_door ON door_events (door_id, kind, time);
CREATE INDEX door_events_by_person ON door_events (person_id, kind, time, score)
WHERE person_id IS NOT NULL;

-- Visitors. `hours` is written as a schedule is, or null for any time between their dates.

CREATE TABLE visitors (
    person_id TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    every_door INTEGER NOT NULL,
    hours TEXT
) WITHOUT ROWID;

CREATE TABLE visitor_doors (
    person_id TEXT NOT NULL REFERENCES visitors ON DELETE CASCADE,
    door_id INTEGER NOT NULL REFERENCES doors ON DELETE CASCADE,
    PRIMARY KEY (person_id, door_id)
) WITHOUT ROWID;

CREATE TRIGGER visit_added AFTER INSERT ON visitors
BEGIN INSERT INTO change VALUES ('people'); END;

-- A receptionist has seen these visitors' PINs, so each goes as soon as its holder joins a group.
CREATE TABLE reception_pins (
    person_id TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    pin_hash BLOB NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER visitor_joined_group AFTER INSERT ON group_members
BEGIN
    UPDATE people SET pin_hash = NULL WHERE id = NEW.person_id
    AND pin_hash = (SELECT pin_hash FROM reception_pins WHERE person_id = NEW.person_id);
END;

-- The audit log, which site/audit.py writes. An erased person's id is ''.

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    actor TEXT NOT NULL,
    person_id TEXT,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX audit_by_person ON audit (person_id) WHERE person_id IS NOT NULL;

-- What the office last learnt of a door's health, as JSON

ALTER TABLE doors ADD COLUMN health TEXT;

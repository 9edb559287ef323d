-- The hands that the scorer learnt from, as a JSON list, or null if that is not known.

ALTER TABLE scorer ADD COLUMN hand_ids TEXT;

-- So that no search for templates reads the templates themselves

CREATE INDEX templates_by_version ON templates (feature_version);
CREATE INDEX unusable_templates ON templates (picture_id) WHERE length(template) = 0;

-- Each hand as the scorer ranks it. One that is missing is derived again, under a new id.

CREATE TABLE projections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hand_id INTEGER NOT NULL UNIQUE REFERENCES hands ON DELETE CASCADE,
    picture_ids BLOB NOT NULL,
    rows BLOB NOT NULL,
    summary BLOB NOT NULL
);

CREATE TRIGGER hand_gained_picture AFTER INSERT ON pictures
BEGIN DELETE FROM projections WHERE hand_id = NEW.hand_id; END;
CREATE TRIGGER hand_lost_picture AFTER DELETE ON pictures
BEGIN DELETE FROM projections WHERE hand_id = OLD.hand_id; END;
CREATE TRIGGER template_changed AFTER UPDATE ON templates
BEGIN
    DELETE FROM projections
    WHERE hand_id = (SELECT hand_id FROM pictures WHERE id = NEW.picture_id);
END;

-- The last few galleries that were built with this scorer. A layout is MessagePack: the id of each
-- projection, and its number of pictures.

CREATE TABLE built_galleries (gallery_id TEXT NOT NULL UNIQUE, layout BLOB NOT NULL);

CREATE TRIGGER scorer_fitted AFTER INSERT ON scorer
BEGIN DELETE FROM projections; DELETE FROM built_galleries; END;
-- The wipe that follows an erasure deletes the projections, which is quicker there.
CREATE TRIGGER scorer_deleted AFTER DELETE ON scorer
BEGIN DELETE FROM built_galleries; END;

-- A wipe deletes the galleries that earlier versions kept in the cache.

UPDATE settings SET value = value + 1 WHERE name = 'scrubs_owed';

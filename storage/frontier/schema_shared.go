package frontier

// sharedSchema is what PostgreSQL has besides the tables of SQLite. The expression for a lane is [LaneOf].
const sharedSchema = `
CREATE INDEX urls_seeds ON urls (` + urlStart + `) WHERE ` + isSeed + `;

ALTER TABLE hosts ADD lane INTEGER GENERATED ALWAYS AS (get_byte(sha256(name), 0) % 64) STORED;
CREATE INDEX hosts_lane ON hosts (lane) WHERE queued > 0;

CREATE TABLE workers (
	id BIGSERIAL PRIMARY KEY,
	name TEXT NOT NULL,
	seen TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
	lease INTERVAL NOT NULL,
	busy INTEGER NOT NULL DEFAULT 0,
	report TEXT NOT NULL DEFAULT ''
);

CREATE TABLE lanes (number INTEGER PRIMARY KEY, worker INTEGER REFERENCES workers ON DELETE SET NULL);
INSERT INTO lanes (number) SELECT generate_series(0, 63);
` + sharedMigrationFrom1

// sharedMigrationFrom1 lets many workers write at once.
const sharedMigrationFrom1 = `
CREATE SEQUENCE url_ids;
SELECT setval('url_ids', max(id)) FROM urls;
ALTER TABLE tally ADD slot INTEGER NOT NULL DEFAULT 0, DROP CONSTRAINT tally_pkey, ADD PRIMARY KEY (state, slot)`

package frontier

// sharedSchema is what PostgreSQL has besides the tables of SQLite.
const sharedSchema = `
CREATE INDEX urls_seeds ON urls (` + urlStart + `) WHERE ` + isSeed + `;

CREATE TABLE workers (
	id BIGSERIAL PRIMARY KEY,
	name TEXT NOT NULL,
	seen TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
	busy INTEGER NOT NULL DEFAULT 0,
	report TEXT NOT NULL DEFAULT ''
);
` + batchSchema

// batchSchema lets many workers write at once. A taken URL names its batch, ids come from a sequence, and each writer
// counts in its own slot of the tally. A host has one permit until a worker has seen its limits and its robots.txt.
const batchSchema = `
CREATE TABLE batches (
	id BIGSERIAL PRIMARY KEY,
	host TEXT NOT NULL,
	exclusive BOOLEAN NOT NULL,
	has_permit BOOLEAN NOT NULL DEFAULT TRUE,
	worker INTEGER
);
CREATE INDEX batches_worker ON batches (worker);

ALTER TABLE urls ADD batch INTEGER;
DROP INDEX urls_taken;
CREATE INDEX urls_taken ON urls (batch) WHERE state = 'taken';

CREATE SEQUENCE url_ids;
SELECT setval('url_ids', max(id)) FROM urls;

ALTER TABLE hosts
	ADD permits INTEGER NOT NULL DEFAULT 1,
	ADD permits_out INTEGER NOT NULL DEFAULT 0,
	ADD exclusive BOOLEAN NOT NULL DEFAULT FALSE,
	ADD batch_size INTEGER NOT NULL DEFAULT 4;

ALTER TABLE tally ADD slot INTEGER NOT NULL DEFAULT 0, DROP CONSTRAINT tally_pkey, ADD PRIMARY KEY (state, slot)`

// sharedMigrationFrom1 ends the leases of version 1 and queues again what their workers had taken.
const sharedMigrationFrom1 = `
DROP TABLE lanes;
ALTER TABLE hosts DROP lane;
DELETE FROM workers;
ALTER TABLE workers DROP lease;

UPDATE hosts SET queued = queued + taken.urls, priority = greatest(priority, taken.top)
	FROM (SELECT host, count(*) AS urls, max(priority) AS top FROM urls WHERE state = 'taken' GROUP BY host) AS taken
	WHERE name = taken.host;
UPDATE urls SET state = 'pending' WHERE state = 'taken';
` + batchSchema + `;
UPDATE tally SET state = 'pending', slot = 1 WHERE state = 'taken'`

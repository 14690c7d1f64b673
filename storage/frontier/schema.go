package frontier

import (
	"errors"
	"strings"
)

// ErrDamaged reports state that cannot be read.
var ErrDamaged = errors.New("the job's state is damaged")

const jobTable = `CREATE TABLE IF NOT EXISTS job (version INTEGER NOT NULL, about TEXT NOT NULL)`

// schema holds the other tables, which exist once the job table has its row.
const schema = `
CREATE TABLE urls (
	id INTEGER PRIMARY KEY,
	request_key TEXT NOT NULL UNIQUE,
	host TEXT NOT NULL,
	state TEXT NOT NULL,
	depth INTEGER NOT NULL,
	priority INTEGER NOT NULL,
	roles INTEGER NOT NULL,
	root INTEGER NOT NULL,
	parent INTEGER NOT NULL,
	referrer TEXT NOT NULL DEFAULT '',
	hops INTEGER NOT NULL,
	pass INTEGER NOT NULL,
	row_count INTEGER NOT NULL DEFAULT 0,
	version INTEGER NOT NULL DEFAULT 0,
	target INTEGER NOT NULL DEFAULT 0,
	due INTEGER NOT NULL DEFAULT 0,
	orders TEXT NOT NULL,
	trail TEXT NOT NULL DEFAULT '',
	result TEXT NOT NULL,
	request   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX urls_pending ON urls (host, priority DESC, id) WHERE state = 'pending';
CREATE INDEX urls_taken ON urls (id) WHERE state = 'taken';
CREATE INDEX urls_waiting ON urls (due) WHERE state = 'waiting';

CREATE TABLE hosts (
	name TEXT PRIMARY KEY,
	queued INTEGER NOT NULL,
	priority INTEGER NOT NULL,
	named BOOLEAN NOT NULL,
	due INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX hosts_queued ON hosts (priority DESC, queued DESC) WHERE queued > 0;

CREATE TABLE tally (state TEXT PRIMARY KEY, urls INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE input_rows (
	url_id INTEGER NOT NULL,
	row_key TEXT NOT NULL,
	position INTEGER NOT NULL,
	caption TEXT NOT NULL,
	columns TEXT NOT NULL,
	PRIMARY KEY (url_id, row_key)
);
CREATE INDEX input_rows_position ON input_rows (position) WHERE position >= 0;

CREATE TABLE shards (number INTEGER PRIMARY KEY, version INTEGER NOT NULL, packed INTEGER NOT NULL,
	files TEXT NOT NULL DEFAULT '');

CREATE TABLE sources (
	name TEXT PRIMARY KEY,
	stamp TEXT NOT NULL,
	seeds INTEGER NOT NULL,
	digest TEXT NOT NULL,
	complete BOOLEAN NOT NULL,
	secret BOOLEAN NOT NULL,
	id INTEGER NOT NULL DEFAULT 0,
	label TEXT NOT NULL DEFAULT ''
);

CREATE TABLE names (name TEXT PRIMARY KEY, owner INTEGER NOT NULL, written BOOLEAN NOT NULL) WITHOUT ROWID;

CREATE TABLE outlines (url_id INTEGER PRIMARY KEY, outline BLOB NOT NULL);

CREATE TABLE items (
	place TEXT NOT NULL,
	position INTEGER NOT NULL,
	url_id INTEGER NOT NULL,
	rule TEXT NOT NULL,
	item TEXT NOT NULL,
	PRIMARY KEY (place, position)
);

CREATE TABLE notes (name TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE appended (name TEXT PRIMARY KEY, length INTEGER NOT NULL);
` + listingsTable + ";" + sampleTables + ";" + replacedTable + `;
` + previousItemsTable

// isSeed and urlStart are spelt as in the index of seeds, so that it is used.
const (
	isSeed   = `roles & 1 <> 0`
	urlStart = `substr(request_key, 1, 512)`
)

// define runs statements that make or change tables, which are written in SQLite's terms.
// PostgreSQL then runs those of shared, if there are any.
func (f *Frontier) define(tx Tx, statements, shared string) error {
	if f.shared != nil {
		if shared != "" {
			statements += ";" + shared
		}
		// Text is kept as bytes, since PostgreSQL's text refuses NUL and broken UTF-8 and
		// sorts by locale. A URL may be too long for a B-tree, but not for a hash index.
		statements = strings.NewReplacer(
			"request_key TEXT NOT NULL UNIQUE", "request_key BYTEA NOT NULL, EXCLUDE USING hash (request_key WITH =)",
			"TEXT", "BYTEA", "BLOB", "BYTEA", "INTEGER", "BIGINT", " WITHOUT ROWID", "",
		).Replace(statements)
		return tx.(*postgresTx).runScript(statements)
	}
	for statement := range strings.SplitSeq(statements, ";") {
		if err := exec(tx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (f *Frontier) createTables(tx Tx) error {
	if err := f.define(tx, schema, sharedSchema); err != nil {
		return err
	}
	return exec(tx, `INSERT INTO job (version, about) VALUES ($1, '')`, Version)
}

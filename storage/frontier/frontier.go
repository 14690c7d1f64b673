package frontier

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// ErrNoJob reports a database that holds no job.
var ErrNoJob = errors.New("no job has been started here")

// Job is what the frontier remembers about the job as a whole.
type Job struct {
	// Kind is the built-in profile that the job descends from; it is empty in a new database.
	Kind string `json:"kind"`
	// ID tells a cluster's job from any other, and WorkerProfile is the part of Profile that its workers get.
	ID            string `json:"id,omitempty"`
	WorkerProfile string `json:"worker_profile,omitempty"`
	// Output is where the job's files go, if that is not the folder that holds its state.
	Output string `json:"output,omitempty"`
	// Profile is the latest run's settings, as YAML without secrets.
	Profile string    `json:"profile"`
	Began   time.Time `json:"began"`
	// Round is 1 for the first crawl, and grows by one with each refresh.
	Round int `json:"round"`
	// RoundEnded is set once the job has been complete in this round.
	RoundEnded bool `json:"round_ended"`
	// Pass grows by one each time the job starts again from its seeds: for a refresh, or for changed settings.
	Pass int `json:"pass"`
	// Settings identifies the settings that decide what is fetched and made.
	Settings string `json:"settings"`
	// LinkRecipe identifies the settings by which this pass has followed links. It is empty if the next pass cannot
	// take those links over.
	LinkRecipe string `json:"link_recipe,omitempty"`
	Carry      Carry  `json:"carry,omitempty"`
	// DepthLimited is set when a lower depth lets a page lead further.
	DepthLimited bool `json:"depth_limited"`
	// Complete is set once the pass has ended and all of its outputs are written.
	Complete bool `json:"complete"`
	// Archiving is set once the job has begun to write WARC files, which are then its own.
	Archiving bool `json:"archiving,omitempty"`
	// Summary is the summary of a complete job, so that it need not be computed again.
	Summary string `json:"summary,omitempty"`
	// MigratedFrom is the version that the state had at first, if it has been migrated.
	// RecipesMigrated is set once the recipes in its results have been too.
	MigratedFrom    int  `json:"migrated_from,omitempty"`
	RecipesMigrated bool `json:"recipes_migrated,omitempty"`

	// ShardSize is the number of rows to a shard of a dataset, which cannot change.
	ShardSize int `json:"shard_size,omitempty"`
	// Layout describes the columns of a dataset, once its inputs have been read.
	Layout string `json:"layout,omitempty"`
}

// Frontier is a job's state. It is safe for concurrent use.
type Frontier struct {
	db      DB
	shared  *Postgres // db, if other processes write to it too
	session *Session  // the worker's, if this is its view

	mu       sync.Mutex // held through each write and its update of the listener, so that those arrive in order
	job      Job
	listener func(QueueUpdate)
}

// Open returns the frontier in db, creating its tables if there are none and migrating
// those of an earlier release. It owns db from then on, also if it fails.
func Open(ctx context.Context, db DB) (*Frontier, error) {
	f := newFrontier(db)
	return f.checked(db.Write(ctx, func(tx Tx) error {
		if err := f.define(tx, jobTable, ""); err != nil {
			return err
		}
		err := f.loadJob(tx)
		switch {
		case errors.Is(err, ErrNoJob):
			return f.createTables(tx)
		case errors.Is(err, ErrOutdated):
			return f.migrate(tx)
		}
		return err
	}))
}

// Inspect is like Open for a database that another process may be writing; it changes nothing.
func Inspect(ctx context.Context, db DB) (*Frontier, error) {
	f := newFrontier(db)
	return f.checked(db.Read(ctx, f.loadJob))
}

func newFrontier(db DB) *Frontier {
	shared, _ := db.(*Postgres)
	return &Frontier{db: db, shared: shared}
}

// Reload reads the job again, as another process may have changed it, and returns it.
func (f *Frontier) Reload(ctx context.Context) (Job, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.db.Read(ctx, func(tx Tx) error {
		if f.shared != nil && f.job.Kind == "" { // asking for the table itself would fill the server's log with errors
			tables, err := collect(tx, `SELECT 1::bigint WHERE to_regclass('job') IS NOT NULL`, scanValue[int64])
			if err != nil || len(tables) == 0 {
				return cmp.Or(err, ErrNoJob)
			}
		}
		return f.loadJob(tx)
	})
	return f.job, err
}

func (f *Frontier) checked(err error) (*Frontier, error) {
	if err != nil {
		return nil, errors.Join(err, f.db.Close())
	}
	return f, nil
}

func readJob(tx Tx) (version int, about string, err error) {
	err = query(tx, `SELECT version, about FROM job`, func(r Scanner) error { return r.Scan(&version, &about) })
	return version, about, err
}

func (f *Frontier) loadJob(tx Tx) error {
	version, about, err := readJob(tx)
	switch {
	case err != nil:
		return err
	case version == 0:
		return ErrNoJob
	case version < Version:
		return ErrOutdated
	case version > Version:
		return &VersionError{Found: version}
	}
	f.job = Job{}
	return decode(about, &f.job)
}

// Close closes the database.
func (f *Frontier) Close() error { return f.db.Close() }

// Job returns the job as it was last saved.
func (f *Frontier) Job() Job {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.job
}

// UpdateJob stores the job as edit leaves it. If its Pass has grown, the crawl starts
// over in the same transaction: the seeds are queued, and every other URL only when
// a link next reaches it.
func (f *Frontier) UpdateJob(ctx context.Context, edit func(*Job)) error {
	return f.write(ctx, func(c *change) error {
		before := c.job
		edit(&c.job)
		if c.job.WorkerProfile != before.WorkerProfile && c.shared != nil {
			// The workers find out each host's limit again.
			err := exec(c, `UPDATE hosts SET permits = 1, exclusive = FALSE WHERE permits > 1 OR exclusive`)
			if err != nil {
				return err
			}
		}
		if c.job.Pass == before.Pass {
			return nil
		}
		if err := c.beginCarrying(before); err != nil {
			return err
		}
		for _, open := range []State{Pending, Taken, Waiting} { // one at a time, since each has an index of its own
			err := exec(c, `UPDATE urls SET state = 'skipped', trail = '' WHERE state = '`+string(open)+`'`)
			if err != nil {
				return err
			}
		}
		const queueSeeds = `UPDATE urls SET state = 'pending', pass = $1, trail = $3
			WHERE roles & $2 <> 0 AND hops = 0 AND host <> ''`
		err := exec(c, queueSeeds+` AND state = 'done' AND pass = $4`,
			c.job.Pass, int(Seed), encode(new(c.firstFetchState(Done))), before.Pass)
		if err != nil {
			return err
		}
		return c.requeue(queueSeeds+` AND state <> 'pending'`, c.job.Pass, int(Seed), "")
	})
}

// Listen makes listener get every later write that touches a queue. It is
// called before the write returns, and must not call the frontier.
func (f *Frontier) Listen(listener func(QueueUpdate)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listener = listener
}

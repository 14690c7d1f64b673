//go:build unix

package cluster

import (
	"context"
	"time"

	"example.com/crawl/storage/frontier"
)

// stuckAfter is a little more than the time after which River takes a job for stuck.
const stuckAfter = 21 * time.Second

// River's leader looks for stuck jobs when it is elected, and then only every 30 seconds. The functions here choose
// the time of an election, which saves the tests that wait.

// electAfter replaces River's leader with a dead one, whose term ends after the given time.
func (r *rig) electAfter(term time.Duration) {
	r.t.Helper()
	_, err := r.connect().Exec(r.t.Context(), `INSERT INTO river_leader (leader_id, elected_at, expires_at)
		VALUES ('dead', now(), now() + $1::interval) ON CONFLICT (name) DO UPDATE
		SET leader_id = excluded.leader_id, elected_at = excluded.elected_at, expires_at = excluded.expires_at`, term)
	must(r.t, err)
}

// rescueAtOnce lets the next worker take over the running jobs. No worker may be alive.
func (r *rig) rescueAtOnce() {
	r.t.Helper()
	const statement = `UPDATE river_job SET attempted_at = attempted_at - $1::interval`
	_, err := r.connect().Exec(r.t.Context(), statement, stuckAfter)
	must(r.t, err)
	r.electAfter(time.Millisecond)
}

// awaitRescue returns once a new leader has looked for stuck jobs, at a time when all that run now could be stuck. It
// tells by a stuck job of its own, in a queue that nobody serves, and returns how many others were rescued.
func (r *rig) awaitRescue() (others int) {
	r.t.Helper()
	r.electAfter(stuckAfter)
	conn := r.connect()
	_, err := conn.Exec(r.t.Context(), `INSERT INTO river_job
		(kind, args, queue, state, attempt, max_attempts, attempted_at)
		VALUES ('upkeep', '{}', 'unserved', 'running', 1, 2, now())`)
	must(r.t, err)
	r.awaitState(func(ctx context.Context, _ *frontier.Frontier) (rescued bool) {
		must(r.t, conn.QueryRow(ctx, `SELECT bool_or(queue = 'unserved' AND state <> 'running'),
			count(*) FILTER (WHERE kind = 'batch' AND errors IS NOT NULL) FROM river_job`).Scan(&rescued, &others))
		return rescued
	})
	return others
}

package frontier

import (
	"context"
	"math/bits"
)

// Carry says whether a pass takes over the links of unchanged pages from the pass before it.
//
// Reading the links again is most of the work of a refresh that finds nothing new. An unchanged page need only queue
// the URLs whose Parent it is, since each URL has one. That gives the right result for as long as no link changes. So
// carrying stops at the first page that has to be read, and in the end the pages that were carried are read after all.
type Carry string

// The states of carrying.
const (
	CarryOff     Carry = ""
	CarryOn      Carry = "on"
	CarryStopped Carry = "stopped" // pages have been carried that must still be read
)

// parentIndex is not part of the schema, since only a job that may carry has a use for it.
const parentIndex = `CREATE INDEX IF NOT EXISTS urls_parent ON urls (parent) WHERE parent <> 0`

// beginCarrying decides whether a new pass carries, given the job as the pass before left it.
func (c *change) beginCarrying(before Job) error {
	c.job.Carry = CarryOff
	if c.shared != nil { // its workers cannot change the job, and so could not stop the carrying
		c.job.LinkRecipe = ""
	}
	if c.job.LinkRecipe == "" {
		return nil
	}
	if before.Complete && before.LinkRecipe == c.job.LinkRecipe {
		c.job.Carry = CarryOn
	}
	return exec(c, parentIndex)
}

func (c *change) stopCarrying() {
	if c.job.Carry == CarryOn {
		c.job.Carry = CarryStopped
	}
}

// checkRoles keeps the next pass from carrying if an entry has roles from several links. Its parent would hand it all
// of them, even if the other link had gone. They make no difference to a file that is both shown and linked to.
func (c *change) checkRoles(e *Entry) {
	roles := e.Roles &^ (Seed | Guess)
	isLinkedFile := roles == Page|Asset && !e.Result.HasLinks
	if bits.OnesCount8(uint8(roles)) > 1 && !isLinkedFile {
		c.job.LinkRecipe = ""
	}
}

// firstFetchState returns what an entry starts with when this pass reaches it as the pass before did.
func (c *change) firstFetchState(was State) FetchState {
	return FetchState{MayCarry: c.job.Carry == CarryOn && was == Done}
}

// carry gives this pass the entries that unchanged pages led to in the pass before.
func (c *change) carry(pages []int64) error {
	if len(pages) == 0 {
		return nil
	}
	type child struct {
		id       int64
		host     string
		state    State
		priority int
	}
	var children []child
	var row child
	fields := []any{&row.id, &row.host, (*string)(&row.state), &row.priority}
	err := c.Query(`SELECT id, host, state, priority FROM urls WHERE parent = $1 AND parent <> 0 AND pass = $2`,
		len(pages), func(i int) []any { return []any{pages[i], c.job.Pass - 1} },
		func(_ int, r Scanner) error {
			err := r.Scan(fields...)
			children = append(children, row)
			return err
		})
	if err != nil {
		return err
	}
	for _, e := range children {
		if e.state != Unfollowed {
			c.tally[e.state]-- // which is not Pending, since that pass was complete
			c.enter(&Entry{Host: e.host, State: Pending, Reach: Reach{Priority: e.priority}})
		}
	}
	afterDone := encode(new(c.firstFetchState(Done)))
	return execEach(c, `UPDATE urls SET pass = $2, state = CASE state WHEN 'passed' THEN state ELSE 'pending' END,
		trail = CASE state WHEN 'done' THEN $3 ELSE '' END WHERE id = $1`,
		children, func(e child) []any { return []any{e.id, c.job.Pass, afterDone} })
}

// EndCarrying is for when no URL is open. Unless the pass has reached all that the one before did, and with no link
// read, it queues the pages that were carried. They need no request.
func (f *Frontier) EndCarrying(ctx context.Context) error {
	job := f.Job()
	if job.Carry == CarryOff {
		return nil
	}
	unreached, err := read(ctx, f.db, `SELECT id FROM urls WHERE pass = $1 LIMIT 1`, scanValue[int64], job.Pass-1)
	if err == nil && (job.Carry == CarryStopped || len(unreached) > 0) {
		err = f.queueCarried(ctx)
	}
	if err != nil {
		return err
	}
	return f.UpdateJob(ctx, func(job *Job) { job.Carry = CarryOff })
}

func (f *Frontier) queueCarried(ctx context.Context) error {
	if err := f.UpdateJob(ctx, func(job *Job) { job.Carry = CarryStopped }); err != nil {
		return err
	}
	pass := f.Job().Pass
	wasCarried := func(e *Entry) bool { return e.Pass == pass && e.Result.LinksCarried }
	_, err := f.UpdateWhere(ctx, []State{Done}, wasCarried, (*Entry).Requeue)
	return err
}

package dispatch

import (
	"cmp"
	"context"
	"time"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// lookaheadBudget is about how many entries all hosts together have in memory,
	// and maxLookahead how many one host may.
	lookaheadBudget = 16384
	maxLookahead    = 2048
	// longWait is the wait above which a host is worth moving out of memory.
	longWait = 2 * time.Second
	// pollInterval is how often the frontier is asked for hosts that have become due.
	pollInterval = time.Second
)

// feedState is what Feed has to do.
type feedState struct {
	refills   []*host // the hosts whose queues in memory run low
	samples   []*host // those that need URLs to be probed with
	postponed []frontier.Host
	surplus   []int64   // entries to give back
	more      bool      // the frontier may hold work for hosts that are not in memory
	due       time.Time // when a waiting entry is next to be woken; zero if none is
}

func (d *Dispatcher) capacity() int { return max(minHosts, 8*d.Concurrency) }

// hasRoom reports whether enough hosts have left memory to make it worth loading more.
func (d *Dispatcher) hasRoom() bool { return len(d.hosts) <= d.capacity()*3/4 }

// Feed moves entries from the frontier to memory as they are needed. It returns
// when dispatching has ended, and ends it when the job is over: no seed will come,
// and no URL is open.
func (d frontierSource) Feed(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	steps := []func(context.Context) error{
		d.wake, d.releaseSurplus, d.loadHosts, d.loadEntries, d.loadSamples, d.checkFinished,
	}
	for polled := time.Now(); ; {
		if now := time.Now(); now.Sub(polled) >= pollInterval {
			polled = now
			d.poll(now)
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		d.mu.Lock()
		ended, wait := d.ended, pollInterval
		if !d.feeding.due.IsZero() {
			wait = min(wait, time.Until(d.feeding.due))
		}
		d.mu.Unlock()
		if ended {
			return d.releaseSurplus(ctx)
		}
		timer.Reset(wait)
		select {
		case <-d.feedWake:
		case <-timer.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *Dispatcher) wakeBy(due time.Time) {
	if d.feeding.due.IsZero() || due.Before(d.feeding.due) {
		d.feeding.due = due
	}
}

// checkRefill puts a host on the feeder's list if the front of its queue runs low.
func (d *Dispatcher) checkRefill(h *host) {
	if h.refilling || h.queued == 0 || !h.urgent && h.head.Len() > d.lookahead(h)/2 {
		return
	}
	h.refilling = true
	d.feeding.refills = append(d.feeding.refills, h)
	signal(d.feedWake)
}

// lookahead returns how many of a host's entries to keep in memory.
func (d *Dispatcher) lookahead(h *host) int {
	return min(h.lookahead, max(lookaheadBudget/max(len(d.hosts), 1), 4))
}

// wake returns the entries whose wait is over to their queues.
func (d *Dispatcher) wake(ctx context.Context) error {
	now := time.Now()
	d.mu.Lock()
	due := !d.feeding.due.IsZero() && !d.feeding.due.After(now)
	if due {
		d.feeding.due = time.Time{}
	}
	d.mu.Unlock()
	if !due {
		return nil
	}
	next, err := d.Frontier.Wake(ctx, now)
	if !next.IsZero() {
		d.mu.Lock()
		d.wakeBy(next)
		d.mu.Unlock()
	}
	return err
}

// loadHosts brings hosts that have work into memory, while there is room.
func (d *Dispatcher) loadHosts(ctx context.Context) error {
	d.mu.Lock()
	wanted, limit := d.feeding.more && d.hasRoom(), d.capacity()
	d.feeding.more = d.feeding.more && !wanted
	d.mu.Unlock()
	if !wanted {
		return nil
	}
	stored, err := d.Frontier.Hosts(ctx, time.Now(), limit)

	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, host := range stored {
		if len(d.hosts) >= limit {
			break
		}
		if d.hosts[host.Name] == nil { // those in memory are kept up to date by applyUpdate
			d.schedule(d.update(host), now)
		}
	}
	d.feeding.more = d.feeding.more || len(d.hosts) >= limit || len(stored) == limit
	return err
}

// loadEntries refills the queues that run low.
func (d *Dispatcher) loadEntries(ctx context.Context) error {
	d.mu.Lock()
	wanted := d.feeding.refills
	d.feeding.refills = nil
	if d.ended || len(wanted) == 0 {
		d.mu.Unlock()
		return nil
	}
	wants := make([]frontier.QueueRange, len(wanted))
	for i, h := range wanted {
		wants[i] = frontier.QueueRange{Host: h.name, Count: d.lookahead(h) - h.head.Len()}
		if h.urgent || wants[i].Count < 1 {
			wants[i].Count = d.lookahead(h)
		}
		h.urgent = false
	}
	d.mu.Unlock()

	tickets, err := d.take(ctx, wants)
	if err != nil {
		return err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.taken += len(tickets)
	for _, h := range wanted {
		d.unschedule(h)
		if h.head.Len() == 0 && h.queued > 0 && h.pace != nil {
			h.lookahead = min(2*h.lookahead, max(maxLookahead, d.Lookahead)) // it had too few entries to keep it busy
		}
	}
	for _, t := range tickets {
		d.hosts[t.Host].push(t)
	}
	now := time.Now()
	for _, h := range wanted {
		h.refilling = false
		d.trim(h, 2*max(d.lookahead(h), d.Lookahead))
		d.schedule(h, now)
	}
	return nil
}

// take makes tickets of the wanted entries.
func (d *Dispatcher) take(ctx context.Context, wants []frontier.QueueRange) ([]*Ticket, error) {
	entries, err := d.Frontier.Take(ctx, wants)
	if err != nil {
		return nil, err
	}
	return d.NewTickets(ctx, entries), nil
}

// NewTickets makes a ticket of each entry.
func (d *Dispatcher) NewTickets(ctx context.Context, entries []*frontier.Entry) []*Ticket {
	tickets := make([]*Ticket, len(entries)) // allocated one by one, so that a slow URL holds no other in memory
	for i, e := range entries {
		tickets[i] = &Ticket{Entry: e, To: weburl.Trusted(cmp.Or(e.Fetch.NextURL, e.URL))}
		if d.Local(ctx, e) {
			tickets[i].Kind = Local
		}
	}
	return tickets
}

// checkFinished ends dispatching if the job is over. Nothing else decides that.
func (d *Dispatcher) checkFinished(ctx context.Context) error {
	d.mu.Lock()
	maybe := d.seeded && d.taken == 0 && len(d.hosts) == 0 && !d.ended
	d.mu.Unlock()
	if !maybe {
		return nil
	}
	tally, err := d.Frontier.Tally(ctx)
	if err == nil && tally.Open() == 0 {
		d.Stop()
	}
	return err
}

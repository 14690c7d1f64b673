// Package inbox gathers links on their way to the frontier, so that many share a transaction.
package inbox

import (
	"context"
	"sync"
	"time"

	"example.com/crawl/storage/frontier"
)

const (
	// flushSize is the number of waiting links at which Put writes them itself.
	flushSize = 2048
	// Larger writes cost less, so Run pauses between writes for pausePerURL for each queued URL.
	// That is less than any fetch takes, so the queue does not run empty during the pause.
	pausePerURL  = 25 * time.Microsecond
	longestPause = 50 * time.Millisecond
)

// Inbox is safe for concurrent use.
type Inbox struct {
	frontier *frontier.Frontier
	arrived  chan struct{}

	writing sync.Mutex      // held through a write, so that Flush also waits for one under way
	err     error           // of the first write that failed: its links are lost, so nothing may follow it
	spare   []frontier.Link // the emptied links of the latest write, to be filled again

	mu      sync.Mutex
	waiting frontier.Additions
	seen    seen
}

// New returns an empty inbox.
func New(f *frontier.Frontier) *Inbox {
	return &Inbox{frontier: f, arrived: make(chan struct{}, 1)}
}

// Put keeps additions for the next write. Their Source, if any, replaces that of earlier ones.
func (in *Inbox) Put(ctx context.Context, additions frontier.Additions) error {
	in.mu.Lock()
	first := len(in.waiting.Links)+len(in.waiting.Unchanged) == 0
	for _, link := range additions.Links {
		if link.Parent == 0 || in.seen.add(&link) { // seeds come once anyway, and may carry rows
			in.waiting.Links = append(in.waiting.Links, link)
		}
	}
	in.waiting.Unchanged = append(in.waiting.Unchanged, additions.Unchanged...)
	in.waiting.Named = append(in.waiting.Named, additions.Named...)
	in.waiting.Reserve = append(in.waiting.Reserve, additions.Reserve...)
	if additions.Source != nil {
		in.waiting.Source = additions.Source
	}
	size := len(in.waiting.Links)
	in.mu.Unlock()

	if size >= flushSize {
		return in.Flush(ctx)
	}
	if first {
		select {
		case in.arrived <- struct{}{}:
		default:
		}
	}
	return nil
}

// Flush returns once all that was put before it is in the frontier.
func (in *Inbox) Flush(ctx context.Context) error {
	in.writing.Lock()
	defer in.writing.Unlock()
	in.mu.Lock()
	additions := in.waiting
	in.waiting = frontier.Additions{Links: in.spare}
	in.mu.Unlock()
	if in.err == nil && (len(additions.Links)+len(additions.Unchanged) > 0 || additions.Source != nil) {
		// The write is not cancelled with ctx, so that stopping loses no link.
		in.err = in.frontier.Add(context.WithoutCancel(ctx), additions)
	}
	clear(additions.Links)
	in.spare = additions.Links[:0]
	if cap(in.spare) > 2*flushSize {
		in.spare = nil
	}
	return in.err
}

// Run writes what arrives until ctx ends. A link waits for linger, to be joined by
// others, and longer while the frontier has plenty of work.
func (in *Inbox) Run(ctx context.Context, linger time.Duration) error {
	var nextWrite time.Time
	for {
		select {
		case <-in.arrived:
		case <-ctx.Done():
			return nil
		}
		if wait := max(linger, time.Until(nextWrite)); wait > 0 {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return nil
			}
		}
		if err := in.Flush(ctx); err != nil {
			return err
		}
		tally, err := in.frontier.Tally(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		nextWrite = time.Now().Add(min(time.Duration(tally[frontier.Pending])*pausePerURL, longestPause))
	}
}

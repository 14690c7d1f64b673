package fetching

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

const (
	// MaxOutage is how long a job waits for a lost network before it stops.
	MaxOutage = 15 * time.Minute
	// knownHosts is how many hosts are asked whether the network works.
	knownHosts = 4
	// answerWait is how long a failed request waits for another's answer before it probes.
	answerWait = 250 * time.Millisecond
	// probeTimeout bounds a connection to a target, and probeInterval spaces them in an outage.
	probeTimeout  = 5 * time.Second
	probeInterval = time.Second
	// smallJob is the number of open URLs up to which a job that has never reached a
	// host fails them rather than wait, as for a URL typed while offline.
	smallJob = 20
)

// ErrOutage stops a job whose network has not come back.
var ErrOutage = fmt.Errorf("no host could be reached for %s; "+
	"no URL was failed for it, and running the job again continues it", MaxOutage)

// Network tells a dead host from a lost network. When a host cannot be reached, it
// connects to others that answered lately. If none of those can be reached either,
// the job waits instead of failing its URLs.
type Network struct {
	client *fetch.Client
	// open counts the job's open URLs, and hold stops and restarts its requests.
	open func() int64
	hold func(offline bool)

	checks singleflight.Group
	began  chan []target // an outage, with the hosts that can show its end

	mu       sync.Mutex
	known    []target      // the latest last
	worked   time.Time     // when the latest success began
	success  chan struct{} // closed at the next success; nil while nobody waits
	regained time.Time     // when the latest outage ended
	offline  bool
}

// target is a host to try the network with.
type target struct {
	url   weburl.URL
	named bool
}

func (t target) sameHost(other target) bool { return t.url.Host() == other.url.Host() }

// NewNetwork returns a network that is thought to work.
func NewNetwork(client *fetch.Client, open func() int64, hold func(offline bool)) *Network {
	return &Network{client: client, open: open, hold: hold, began: make(chan []target, 1)}
}

// Offline reports whether the job is waiting for the network.
func (n *Network) Offline() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.offline
}

// answered notes an answer to a request that began at the given time.
func (n *Network) answered(host target, began time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.workedAt(began)
	if !slices.ContainsFunc(n.known, host.sameHost) {
		n.known = append(n.known[max(len(n.known)-knownHosts+1, 0):], host)
	}
}

func (n *Network) workedAt(t time.Time) {
	if t.After(n.worked) {
		n.worked = t
	}
	if n.success != nil {
		close(n.success)
		n.success = nil
	}
}

// workedSince reports whether a request or a probe that began after t has succeeded.
// If none has, the channel is closed when it is worth asking again.
func (n *Network) workedSince(t time.Time) (bool, <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.success == nil {
		n.success = make(chan struct{})
	}
	return !n.worked.Before(t), n.success
}

// lost reports whether a failure to reach a host, just now, is the network's. Only a
// success that began later shows that the network works, since a whole list can fail in
// the moment after the last answer.
//
// If looksOffline is set, the error itself pointed at the network. One host without a
// route gives the same error, so hosts that have not answered yet are tried too.
func (n *Network) lost(ctx context.Context, t *dispatch.Ticket, looksOffline bool, queued func() []target) bool {
	failed, failedAt := target{t.To, t.Named}, time.Now()
	n.mu.Lock()
	known := slices.Clone(n.known)
	n.mu.Unlock()
	others := len(slices.DeleteFunc(slices.Clone(known), failed.sameHost))
	if n.outageSince(t.Started()) {
		return true
	}
	if !looksOffline && others == 0 || len(known) == 0 && n.open() <= smallJob {
		return false
	}
	if others < 2 {
		known = append(known, queued()...)
	}
	for probeNow := time.After(answerWait); ; {
		worked, success := n.workedSince(failedAt)
		if lost := n.outageSince(t.Started()); lost || worked {
			return lost
		}
		select {
		case <-success:
		case <-probeNow:
			// Other tasks share the probe, so it outlasts this one.
			probe := func() (any, error) { return n.probe(context.WithoutCancel(ctx), known), nil }
			works, _, _ := n.checks.Do("", probe)
			if !works.(bool) {
				n.beginOutage(append(known, failed))
				return true
			}
			probeNow = time.After(0) // the probe that was joined may have begun too early to count
		case <-ctx.Done():
			return false
		}
	}
}

// outageSince reports whether the network has been lost at any time since t.
func (n *Network) outageSince(t time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.offline || n.regained.After(t)
}

func (n *Network) beginOutage(targets []target) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.offline {
		n.offline = true
		n.hold(true)
		n.began <- targets
	}
}

// probe reports whether any of the targets can be reached.
func (n *Network) probe(ctx context.Context, targets []target) bool {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var reached atomic.Bool
	var group sync.WaitGroup
	for _, host := range targets {
		group.Go(func() {
			if n.client.Probe(ctx, host.url, host.named) == nil {
				reached.Store(true)
				cancel()
			}
		})
	}
	group.Wait()
	if reached.Load() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.workedAt(began)
	}
	return reached.Load()
}

// Watch ends each outage once a host can be reached, until ctx ends.
func (n *Network) Watch(ctx context.Context) error {
	for {
		var targets []target
		select {
		case targets = <-n.began:
		case <-ctx.Done():
			return nil
		}
		for began := time.Now(); ; {
			select {
			case <-time.After(probeInterval):
			case <-ctx.Done():
				return nil
			}
			n.mu.Lock()
			all := slices.Concat(targets, n.known) // requests that were in flight may have been answered
			n.mu.Unlock()
			if n.probe(ctx, all) {
				break
			}
			if time.Since(began) > MaxOutage {
				return ErrOutage
			}
		}
		n.mu.Lock()
		n.offline, n.regained = false, time.Now()
		n.hold(false)
		n.mu.Unlock()
	}
}

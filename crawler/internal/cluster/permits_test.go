package cluster

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// rig is a worker's dispatcher with its source, on a fake clock. A host may have six requests at once.
type rig struct {
	*testing.T
	*dispatch.Dispatcher
	*batchSource
}

func simulate(t *testing.T, concurrency int, delay time.Duration, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		source := newBatchSource()
		source.dispatcher = dispatch.New(dispatch.Config{
			Source: source, Concurrency: concurrency,
			Limits: func(weburl.URL) hosts.Limits { return hosts.Limits{Max: 6, Delay: delay} },
			Local:  func(context.Context, *frontier.Entry) bool { return false },
		})
		test(&rig{t, source.dispatcher, source})
	})
}

// addBatch gives the dispatcher a batch whose entries have the ids from 10*id on.
func (r *rig) addBatch(id int64, host string, size int64) {
	work := frontier.WorkBatch{ID: id, Host: frontier.Host{Name: host}}
	for n := 10 * id; n < 10*id+size; n++ {
		work.Entries = append(work.Entries, &frontier.Entry{ID: n, Host: host, URL: fmt.Sprintf("http://%s/%d", host, n)})
	}
	r.ServeUntil(time.Now().Add(time.Hour))
	r.add(r.Context(), work)
}

// startAll returns the tickets that may start now, of which there must be want.
func (r *rig) startAll(want int) (tickets []*dispatch.Ticket) {
	r.Helper()
	ended, cancel := context.WithCancel(r.Context())
	cancel() // so that Tickets does not wait
	tickets = slices.Collect(r.Tickets(ended))
	if len(tickets) != want {
		r.Fatalf("%d requests started, want %d", len(tickets), want)
	}
	return tickets
}

func same[T any](r *rig, what string, got, want T) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("%s:\n%s", what, diff)
	}
}

func TestAWorkerUsesOnlyThePermitsThatItHolds(t *testing.T) {
	simulate(t, 8, 0, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.addBatch(2, "a", 2)
		r.ServeUntil(time.Now().Add(-time.Second))
		r.startAll(0)
		r.ServeUntil(time.Now().Add(time.Hour))
		first := r.startAll(2)
		progress := r.review()
		same(r, "returned while in use", progress.PermitsReturned, nil)
		same(r, "the host's limit", progress.Hosts[0].Permits, 6)

		r.Finish(first[0], dispatch.Outcome{})
		r.startAll(0)
		same(r, "returned", r.review().PermitsReturned, []int64{1})
		r.Finish(first[1], dispatch.Outcome{})
		r.Finish(r.startAll(1)[0], dispatch.Outcome{})
		same(r, "the last permit returned before the commit", r.review().PermitsReturned, nil)
		r.committed([]int64{10, 20, 21})
		progress = r.review()
		same(r, "returned, and finished", []int{len(progress.PermitsReturned), len(progress.Finished)}, []int{1, 2})
	})
}

func TestAWorkerThatIsFullOfLongTransfersLeavesOtherWorkToOthers(t *testing.T) {
	simulate(t, 1, 0, func(r *rig) {
		r.addBatch(1, "a", 2)
		r.addBatch(2, "b", 1)
		r.startAll(1)
		time.Sleep(maxBatchTime + time.Second)
		progress := r.review()
		same(r, "given back", len(progress.Unrequested), 2)
		same(r, "finished", progress.Finished, []int64{2})
		room, _ := r.room()
		same(r, "room", room, 0)
	})
}

func TestWaitsPassBetweenWorkers(t *testing.T) {
	simulate(t, 8, longDelay/2, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.delay([]frontier.Host{{Name: "a", Due: time.Now().Add(10 * time.Second)}})
		r.startAll(0)
		room, _ := r.room()
		same(r, "room during a wait", room, 8)
		time.Sleep(10 * time.Second)
		progress := r.review()
		same(r, "given back during the wait", progress.Unrequested, nil)
		same(r, "a host with a delay is exclusive", progress.Hosts[0].Exclusive, true)

		refusal := hosts.Outcome{Kind: hosts.Refused, RetryAfter: 3 * time.Second}
		r.Finish(r.startAll(1)[0], dispatch.Outcome{Outcome: refusal})
		same(r, "the Retry-After", time.Until(r.review().Hosts[0].Due), 3*time.Second)
	})
}

func TestAShortDelayIsStoredWhenTheHostIsHandedOn(t *testing.T) {
	simulate(t, 8, longDelay/2, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.Finish(r.startAll(1)[0], dispatch.Outcome{})
		same(r, "before the commit", r.review().Hosts[0].Due, time.Time{})
		r.committed([]int64{10})
		same(r, "with the permit", time.Until(r.review().Hosts[0].Due), longDelay/2)
	})
}

func TestALongDelayIsStoredWithEachRequest(t *testing.T) {
	simulate(t, 8, time.Minute, func(r *rig) {
		r.addBatch(1, "a", 2)
		r.startAll(1)
		same(r, "the delay", time.Until(r.review().Hosts[0].Due), time.Minute)
		same(r, "stored again", r.review().Hosts, nil)
	})
}

package dispatch

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

// addBatch gives the dispatcher a batch whose entries have the ids from 10*id on.
func (r *rig) addBatch(id int64, host string, size int64) {
	work := frontier.WorkBatch{ID: id, Host: frontier.Host{Name: host}}
	for n := 10 * id; n < 10*id+size; n++ {
		work.Entries = append(work.Entries, &frontier.Entry{ID: n, Host: host, URL: fmt.Sprintf("http://%s/%d", host, n)})
	}
	r.ServeUntil(time.Now().Add(time.Hour))
	r.AddBatch(r.Context(), work)
}

// startAll returns the tickets that may start now, of which there must be want.
func (r *rig) startAll(want int) (tickets []*Ticket) {
	r.Helper()
	for {
		ticket, _, _ := r.next(time.Now())
		if ticket == nil {
			break
		}
		tickets = append(tickets, ticket)
	}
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
	simulate(t, Config{Concurrency: 8, Shared: true}, 6, 0, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.addBatch(2, "a", 2)
		r.ServeUntil(time.Now().Add(-time.Second))
		r.startAll(0)
		r.ServeUntil(time.Now().Add(time.Hour))
		first := r.startAll(2)
		progress := r.ReviewBatches()
		same(r, "returned while in use", progress.PermitsReturned, nil)
		same(r, "the host's limit", progress.Hosts[0].Permits, 6)

		r.Finish(first[0], Outcome{})
		r.startAll(0)
		same(r, "returned", r.ReviewBatches().PermitsReturned, []int64{1})
		r.Finish(first[1], Outcome{})
		r.Finish(r.startAll(1)[0], Outcome{})
		same(r, "the last permit returned before the commit", r.ReviewBatches().PermitsReturned, nil)
		r.CloseEntries([]int64{10, 20, 21})
		progress = r.ReviewBatches()
		same(r, "returned, and finished", []int{len(progress.PermitsReturned), len(progress.Finished)}, []int{1, 2})
	})
}

func TestAWorkerThatIsFullOfLongTransfersLeavesOtherWorkToOthers(t *testing.T) {
	simulate(t, Config{Concurrency: 1, Shared: true}, 6, 0, func(r *rig) {
		r.addBatch(1, "a", 2)
		r.addBatch(2, "b", 1)
		r.startAll(1)
		time.Sleep(maxBatchTime + time.Second)
		progress := r.ReviewBatches()
		same(r, "given back", len(progress.Unrequested), 2)
		same(r, "finished", progress.Finished, []int64{2})
		room, _ := r.Room()
		same(r, "room", room, 0)
	})
}

func TestWaitsPassBetweenWorkers(t *testing.T) {
	simulate(t, Config{Concurrency: 8, Shared: true}, 6, longDelay/2, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.Delay([]frontier.Host{{Name: "a", Due: time.Now().Add(10 * time.Second)}})
		r.startAll(0)
		room, _ := r.Room()
		same(r, "room during a wait", room, 8)
		time.Sleep(10 * time.Second)
		progress := r.ReviewBatches()
		same(r, "given back during the wait", progress.Unrequested, nil)
		same(r, "a host with a delay is exclusive", progress.Hosts[0].Exclusive, true)

		r.Finish(r.startAll(1)[0], Outcome{Outcome: hosts.Outcome{Kind: hosts.Refused, RetryAfter: 3 * time.Second}})
		same(r, "the Retry-After", time.Until(r.ReviewBatches().Hosts[0].Due), 3*time.Second)
	})
}

func TestAShortDelayIsStoredWhenTheHostIsHandedOn(t *testing.T) {
	simulate(t, Config{Concurrency: 8, Shared: true}, 6, longDelay/2, func(r *rig) {
		r.addBatch(1, "a", 1)
		r.Finish(r.startAll(1)[0], Outcome{})
		same(r, "before the commit", r.ReviewBatches().Hosts[0].Due, time.Time{})
		r.CloseEntries([]int64{10})
		same(r, "with the permit", time.Until(r.ReviewBatches().Hosts[0].Due), longDelay/2)
	})
}

func TestALongDelayIsStoredWithEachRequest(t *testing.T) {
	simulate(t, Config{Concurrency: 8, Shared: true}, 6, time.Minute, func(r *rig) {
		r.addBatch(1, "a", 2)
		r.startAll(1)
		same(r, "the delay", time.Until(r.ReviewBatches().Hosts[0].Due), time.Minute)
		same(r, "stored again", r.ReviewBatches().Hosts, nil)
	})
}

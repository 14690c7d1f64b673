package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/pipeline/scheduler"
)

type (
	config = scheduler.Config[int]
	task   = scheduler.Task[int]
	handle = scheduler.Handle[int]
)

var errBroken = errors.New("broken")

// rig is a scheduler on a fake clock, with a log of "label@time" for each start.
type rig struct {
	*scheduler.Scheduler[int]
	t     *testing.T
	start time.Time
	mu    sync.Mutex
	log   []string
}

func withRig(t *testing.T, cfg config, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, start: time.Now()}
		cfg.OnEvent = func(e scheduler.Event) {
			if e.Kind == scheduler.Started {
				r.note(e.Label)
			}
		}
		r.Scheduler = scheduler.New(cfg)
		defer r.Close(context.Background())
		test(r)
	})
}

func (r *rig) note(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, fmt.Sprint(what, "@", time.Since(r.start)))
}

// add returns once the task is admitted and all goroutines are at rest.
func (r *rig) add(t task) *handle {
	r.t.Helper()
	h, err := r.Add(r.t.Context(), t)
	if err != nil {
		r.t.Fatal(err)
	}
	synctest.Wait()
	return h
}

func (r *rig) expectLog(want ...string) {
	r.t.Helper()
	_ = r.Wait(r.t.Context())
	r.mu.Lock()
	defer r.mu.Unlock()
	if diff := cmp.Diff(want, r.log); diff != "" {
		r.t.Error(diff)
	}
}

func (r *rig) expectErr(h *handle, want error) {
	r.t.Helper()
	<-h.Done()
	if _, err := h.Wait(r.t.Context()); !errors.Is(err, want) {
		r.t.Errorf("got %v, want %v", err, want)
	}
}

func takes(d time.Duration) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		select {
		case <-time.After(d):
			return 1, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func deaf(d time.Duration) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		<-time.After(d)
		return 7, nil
	}
}

func second(label string, priority int) task {
	return task{Label: label, Priority: priority, Run: takes(time.Second)}
}

func TestBlockedAddersEnterByPriority(t *testing.T) {
	for queue := range 2 {
		withRig(t, config{Concurrency: 1, Queue: queue}, func(r *rig) {
			r.add(second("first", 0))
			for n, priority := range []int{-1, 2, 5, 2} {
				go func() { _, _ = r.Add(r.t.Context(), second(fmt.Sprint(n), priority)) }()
				synctest.Wait()
			}
			if _, err := r.TryAdd(second("full", 9)); !errors.Is(err, scheduler.ErrFull) {
				r.t.Errorf("TryAdd: %v", err)
			}
			ctx, cancel := context.WithTimeout(r.t.Context(), time.Millisecond)
			defer cancel()
			if _, err := r.Add(ctx, second("gave up", 9)); !errors.Is(err, context.DeadlineExceeded) {
				r.t.Errorf("Add: %v", err)
			}
			r.expectLog("first@0s", "2@1s", "1@2s", "3@3s", "0@4s")
		})
	}
}

func TestQueueWeight(t *testing.T) {
	withRig(t, config{Concurrency: 1, Queue: 10, QueueWeight: 10}, func(r *rig) {
		for _, weight := range []int64{1, 6, 4, 99, 1} {
			r.add(task{Label: "run", Weight: weight, Run: takes(time.Second)})
			r.note(fmt.Sprint(weight))
		}
		r.expectLog("run@0s", "1@0s", "6@0s", "4@0s", "run@1s", "run@2s", "99@2s", "run@3s", "1@3s", "run@4s")
	})
}

func TestTimeoutFreesTheSlotAndDiscardsTheLateResult(t *testing.T) {
	discarded := make(chan int, 1)
	withRig(t, config{Concurrency: 1, Queue: 9, Timeout: 2 * time.Second, Discard: func(v int) { discarded <- v }},
		func(r *rig) {
			late := r.add(task{Label: "deaf", Run: deaf(time.Minute)})
			own := r.add(task{Label: "own", Timeout: time.Second, Run: takes(time.Hour)})
			unlimited := r.add(task{Label: "unlimited", Timeout: -1, Run: takes(time.Hour)})
			r.expectLog("deaf@0s", "own@2s", "unlimited@3s")
			r.expectErr(own, context.DeadlineExceeded)
			r.expectErr(unlimited, nil)
			value, err := late.Wait(r.t.Context())
			if timeout, ok := errors.AsType[*scheduler.TimeoutError](err); !ok || timeout.Limit != 2*time.Second || value != 0 {
				r.t.Errorf("got %d, %v", value, err)
			}
			if stats := r.Stats(); len(discarded) != 1 || stats.TimedOut != 2 || stats.Abandoned != 0 {
				r.t.Errorf("%d discarded, %+v", len(discarded), stats)
			}
		})
}

func TestAbandonedAttemptsCannotPileUp(t *testing.T) {
	withRig(t, config{Concurrency: 1, Queue: 9, Timeout: time.Second, MaxAbandoned: 2}, func(r *rig) {
		for range 4 {
			r.add(task{Run: deaf(time.Minute)})
		}
		r.expectLog("@0s", "@1s", "@2s", "@1m0s")
	})
}

func TestThenHoldsTheSlotOutsideTheTimeout(t *testing.T) {
	withRig(t, config{Concurrency: 1, Queue: 9, Timeout: 2 * time.Second}, func(r *rig) {
		slow := second("a", 0)
		slow.Then = func(int, error) { <-time.After(time.Minute) }
		r.expectErr(r.add(slow), nil)
		r.add(second("b", 0))
		r.expectLog("a@0s", "b@1m1s")
		if stats := r.Stats(); stats.Busy != 2*time.Second || stats.Blocked != time.Minute {
			r.t.Errorf("%+v", stats)
		}
	})
}

func TestBackoffHoldsNoSlot(t *testing.T) {
	backoff := func(n int, err error) (time.Duration, bool) {
		return time.Duration(n) * time.Minute, errors.Is(err, errBroken)
	}
	withRig(t, config{Concurrency: 1, Retries: 2, Backoff: backoff}, func(r *rig) {
		h := r.add(task{Label: "flaky", Run: func(context.Context) (int, error) { return 0, errBroken }})
		r.add(task{Label: "final", Run: func(context.Context) (int, error) { return 0, errors.ErrUnsupported }})
		r.expectLog("flaky@0s", "final@0s", "flaky@1m0s", "flaky@3m0s")
		r.expectErr(h, errBroken)
	})
}

func TestPanicAndGoexitTouchOnlyTheirTask(t *testing.T) {
	withRig(t, config{Concurrency: 1, Retries: 3}, func(r *rig) {
		for _, die := range []func(){func() { panic("boom") }, runtime.Goexit} {
			_, err := r.add(task{Run: func(context.Context) (int, error) { die(); return 0, nil }}).Wait(r.t.Context())
			if _, ok := errors.AsType[*scheduler.PanicError](err); !ok {
				r.t.Errorf("got %v", err)
			}
		}
		r.add(second("fine", 0))
		r.expectLog("@0s", "@0s", "fine@0s")
	})
}

func TestCancel(t *testing.T) {
	withRig(t, config{Concurrency: 1, Queue: 9}, func(r *rig) {
		handles := []*handle{r.add(second("polite", 0)), r.add(task{Label: "deaf", Run: deaf(time.Hour)}),
			r.add(second("never", 0))}
		r.add(second("next", 0))
		for _, n := range []int{2, 0, 1} {
			if !handles[n].Cancel() || handles[n].Cancel() {
				r.t.Errorf("only the first Cancel of task %d should report true", n)
			}
			r.expectErr(handles[n], scheduler.ErrCanceled)
			synctest.Wait()
		}
		r.expectLog("polite@0s", "deaf@0s", "next@250ms")
	})
}

func TestUrgentTaskPreemptsTheLowest(t *testing.T) {
	withRig(t, config{Concurrency: 2}, func(r *rig) {
		r.add(task{Label: "high", Priority: 2, Run: takes(time.Hour)})
		low := r.add(second("low", 1))
		urgent := second("urgent", 3)
		urgent.Urgent = true
		r.add(urgent)
		urgent.Label, urgent.Priority = "equal", 2
		r.add(urgent)
		r.expectLog("high@0s", "low@0s", "urgent@0s", "equal@1s", "low@2s")
		r.expectErr(low, nil)
	})
}

func TestPauseResizeAndRunning(t *testing.T) {
	withRig(t, config{Concurrency: 1, Queue: 9}, func(r *rig) {
		r.Pause()
		for _, label := range []string{"a", "b", "c", "d"} {
			r.add(second(label, 0))
		}
		<-time.After(time.Second)
		r.Resume()
		<-time.After(time.Second / 2)
		r.SetConcurrency(2)
		r.SetConcurrency(1)
		want := []scheduler.RunningTask{{Label: "a", Start: r.start.Add(time.Second)}}
		if diff := cmp.Diff(want, r.Running(1)); diff != "" {
			r.t.Error(diff)
		}
		r.expectLog("a@1s", "b@1.5s", "c@2.5s", "d@3.5s")
	})
}

func TestTaskContext(t *testing.T) {
	type key struct{}
	withRig(t, config{}, func(r *rig) {
		r.Pause()
		time.AfterFunc(time.Second, r.Resume)
		ctx, cancel := context.WithCancel(context.WithValue(r.t.Context(), key{}, 5))
		var kept context.Context
		h, _ := r.Add(ctx, task{Run: func(ctx context.Context) (int, error) {
			kept = ctx
			<-time.After(time.Second)
			return ctx.Value(key{}).(int), ctx.Err()
		}})
		cancel()
		if value, err := h.Wait(r.t.Context()); value != 5 || err != nil || kept.Err() == nil {
			r.t.Errorf("got %d, %v; afterwards the context has error %v", value, err, kept.Err())
		}
	})
}

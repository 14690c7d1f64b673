package scheduler_test

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"example.com/crawl/pipeline/scheduler"
)

func TestOrderIsPriorityThenArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scheduler.New(config{Concurrency: 1, Queue: scheduler.Unbounded})
		defer s.Close(t.Context())
		s.Pause()
		priorities := rapid.SliceOf(rapid.IntRange(-3, 3)).Draw(t, "priorities")
		var got, want []int
		var handles []*handle
		for n, priority := range priorities {
			h, _ := s.TryAdd(task{Priority: priority, Run: func(context.Context) (int, error) {
				got = append(got, n)
				return n, nil
			}})
			handles = append(handles, h)
		}
		for n, h := range handles {
			if rapid.Bool().Draw(t, "cancel") {
				h.Cancel()
			} else {
				want = append(want, n)
			}
		}
		s.Resume()
		_ = s.Wait(t.Context())
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(priorities[b], priorities[a]) })
		if !slices.Equal(got, want) {
			t.Fatalf("ran %v, want %v", got, want)
		}
	})
}

// ledger counts what went into a scheduler and what came out.
type ledger struct {
	inRun, unseen, thens, made, delivered, discarded atomic.Int64

	adders  sync.WaitGroup
	mu      sync.Mutex
	handles []*handle
}

func (l *ledger) drawTask(t *rapid.T) task {
	millis := func(label string) time.Duration {
		return time.Duration(rapid.SampledFrom([]int{0, 0, 100, 200, 500}).Draw(t, label)) * time.Millisecond
	}
	run := rapid.SampledFrom([]func(time.Duration) func(context.Context) (int, error){takes, deaf}).Draw(t,
		"run")(millis("takes"))
	ending, linger := rapid.IntRange(0, 5).Draw(t, "ending"), millis("linger")
	return task{
		Priority: rapid.IntRange(-2, 2).Draw(t, "priority"),
		Weight:   rapid.Int64Range(0, 12).Draw(t, "weight"),
		Urgent:   rapid.Bool().Draw(t, "urgent"),
		Timeout:  millis("timeout"),
		Run: func(ctx context.Context) (int, error) {
			l.inRun.Add(1)
			defer l.inRun.Add(-1)
			if _, err := run(ctx); err != nil || ending == 4 {
				return 0, errBroken
			} else if ending == 5 {
				panic("boom")
			}
			l.made.Add(1)
			return 1, nil
		},
		Then: func(value int, _ error) {
			<-time.After(linger)
			l.thens.Add(1)
			l.delivered.Add(int64(value))
		},
	}
}

func (l *ledger) admitted() []*handle {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.handles
}

func TestInvariantsUnderAnyUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			var l ledger
			var overfull atomic.Bool
			s := scheduler.New(config{
				Concurrency:  rapid.IntRange(1, 4).Draw(t, "slots"),
				Queue:        rapid.IntRange(0, 4).Draw(t, "queue"),
				QueueWeight:  10,
				Retries:      rapid.IntRange(0, 2).Draw(t, "retries"),
				MaxAbandoned: 1,
				Discard:      func(int) { l.discarded.Add(1) },
				OnEvent: func(e scheduler.Event) {
					if e.Kind == scheduler.Started && (e.Stats.Paused ||
						e.Stats.Running+max(e.Stats.Abandoned-1, 0) > e.Stats.Concurrency) {
						overfull.Store(true)
					}
				},
			})
			defer s.Close(context.Background())
			add := func(t *rapid.T) {
				task := l.drawTask(t)
				l.adders.Go(func() {
					if h, err := s.Add(context.Background(), task); err == nil {
						l.mu.Lock()
						defer l.mu.Unlock()
						l.handles = append(l.handles, h)
					}
				})
			}
			t.Repeat(map[string]func(*rapid.T){
				"add": add,
				"go": func(t *rapid.T) {
					task := l.drawTask(t)
					l.adders.Go(func() {
						if s.Go(context.Background(), task) == nil {
							l.unseen.Add(1)
						}
					})
				},
				"cancel": func(t *rapid.T) {
					if n := rapid.IntRange(1, 6).Draw(t, "from the end"); n <= len(l.admitted()) {
						l.admitted()[len(l.admitted())-n].Cancel()
					}
				},
				"pause":  func(*rapid.T) { s.Pause() },
				"resume": func(*rapid.T) { s.Resume() },
				"resize": func(t *rapid.T) { s.SetConcurrency(rapid.IntRange(1, 4).Draw(t, "slots")) },
				"tick":   func(*rapid.T) { <-time.After(100 * time.Millisecond) },
				"": func(t *rapid.T) {
					synctest.Wait()
					stats := s.Stats()
					if overfull.Load() || int(l.inRun.Load()) > stats.Running+stats.Abandoned {
						t.Fatalf("too many running: %+v", stats)
					}
					if stats.PendingWeight > 0 && !stats.Paused && stats.Running+max(stats.Abandoned-1, 0) < stats.Concurrency {
						t.Fatalf("a slot is free while a task waits: %+v", stats)
					}
				},
			})
			if rapid.Bool().Draw(t, "finish first") {
				s.Resume()
				l.adders.Wait()
				_ = s.Wait(context.Background())
			}
			_ = s.Close(context.Background())
			l.adders.Wait()
			for _, h := range l.handles {
				<-h.Done()
			}
			stats, tasks := s.Stats(), int64(len(l.handles))+l.unseen.Load()
			if stats.Done+stats.Failed+stats.TimedOut+stats.Canceled != tasks || l.thens.Load() != tasks ||
				stats.Pending+stats.Running+stats.Abandoned != 0 {
				t.Fatalf("%d tasks, %d calls of Then: %+v", tasks, l.thens.Load(), stats)
			}
			if l.made.Load() != l.delivered.Load()+l.discarded.Load() {
				t.Fatalf("%d values made, %d delivered, %d discarded", l.made.Load(), l.delivered.Load(), l.discarded.Load())
			}
		})
	})
}

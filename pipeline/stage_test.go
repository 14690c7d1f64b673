package pipeline_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"example.com/crawl/pipeline"
	"example.com/crawl/pipeline/scheduler"
)

type (
	config = pipeline.Config[int, int]
	result = pipeline.Result[int, int]
)

// count yields 0 to n-1, and adds one to pulled for each.
func count(n int, pulled *atomic.Int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			pulled.Add(1)
			if !yield(i) {
				return
			}
		}
	}
}

func echo(_ context.Context, n int) (int, error) { return n, nil }

func slowEcho(ctx context.Context, n int) (int, error) {
	select {
	case <-time.After(time.Duration(n%4) * time.Second):
		return n, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func TestPullsOnlyWhenThereIsRoom(t *testing.T) {
	for _, queue := range []int{0, 3} {
		synctest.Test(t, func(t *testing.T) {
			var pulled atomic.Int64
			expect := func(want int) {
				t.Helper()
				synctest.Wait()
				if pulled.Load() != int64(want) {
					t.Errorf("queue %d: pulled %d, want %d", queue, pulled.Load(), want)
				}
			}
			stage := pipeline.NewStage(config{Concurrency: 2, Queue: queue, Work: echo})
			stage.Pause()
			out := make(chan result)
			go func() {
				defer close(out)
				_ = stage.Run(t.Context(), count(20, &pulled), func(r result) { out <- r })
			}()
			expect(queue)
			stage.Resume()
			expect(queue + 2)
			<-out
			expect(queue + 3)
			stage.SetConcurrency(4)
			expect(queue + 5)
			if rest := slices.Collect(pipeline.FromChannel(t.Context(), out)); len(rest) != 19 {
				t.Errorf("%d more results, want 19", len(rest))
			}
		})
	}
}

func TestOneResultForEachInputPulled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			seconds := func(label string, most int) time.Duration {
				return time.Duration(rapid.IntRange(0, most).Draw(t, label)) * time.Second
			}
			stage := pipeline.NewStage(config{
				Concurrency: rapid.IntRange(1, 4).Draw(t, "slots"),
				Queue:       rapid.IntRange(0, 4).Draw(t, "queue"),
				QueueWeight: 5,
				Timeout:     seconds("timeout", 3),
				Describe:    func(n int) pipeline.Traits { return pipeline.Traits{Priority: n % 3, Weight: int64(n % 7)} },
				Work:        slowEcho,
			})
			ctx, cancel := context.WithTimeout(context.Background(), seconds("stop", 40))
			defer cancel()
			defer time.AfterFunc(seconds("cancel", 9), func() { stage.CancelWhere(func(n int) bool { return n%2 == 0 }) }).Stop()
			var pulled atomic.Int64
			var emitted [30]atomic.Int64
			err := stage.Run(ctx, count(len(emitted), &pulled), func(r result) { emitted[r.In].Add(1) })
			if err == nil && int(pulled.Load()) != len(emitted) {
				t.Fatalf("ended without error after %d inputs", pulled.Load())
			}
			for n := range pulled.Load() {
				if times := emitted[n].Load(); times != 1 {
					t.Fatalf("input %d emitted %d times", n, times)
				}
			}
		})
	})
}

func TestCancelWhereReachesRunningQueuedAndBlockedInputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := pipeline.NewStage(config{
			Concurrency: 1, Queue: 9, QueueWeight: 5, Work: slowEcho,
			Describe: func(int) pipeline.Traits { return pipeline.Traits{Weight: 2} },
		})
		time.AfterFunc(time.Millisecond, func() {
			if n := stage.CancelWhere(func(n int) bool { return n != 2 }); n != 3 {
				t.Errorf("cancelled %d, want 3", n)
			}
		})
		var canceled []int
		for r := range stage.Results(t.Context(), slices.Values([]int{1, 2, 3, 5, 6})) {
			if errors.Is(r.Err, scheduler.ErrCanceled) {
				canceled = append(canceled, r.In)
			}
		}
		slices.Sort(canceled)
		if !slices.Equal(canceled, []int{1, 3, 5}) {
			t.Errorf("cancelled %v", canceled)
		}
	})
}

func TestLeavingResultsEarlyDiscardsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pulled, discarded atomic.Int64
		stage := pipeline.NewStage(config{Concurrency: 3, Work: echo, Discard: func(int) { discarded.Add(1) }})
		for range stage.Results(t.Context(), count(100, &pulled)) {
			synctest.Wait()
			break
		}
		if pulled.Load() != 4 || discarded.Load() != 3 {
			t.Errorf("pulled %d and discarded %d, want 4 and 3", pulled.Load(), discarded.Load())
		}
		if err := stage.Run(t.Context(), count(1, &pulled), nil); !errors.Is(err, scheduler.ErrClosed) {
			t.Errorf("second Run: %v", err)
		}
	})
}

func TestWorkThatHangsDoesNotHangRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := make(chan int)
		defer close(hang)
		stage := pipeline.NewStage(config{Timeout: time.Second, Work: func(context.Context, int) (int, error) {
			return <-hang, nil
		}})
		results := slices.Collect(stage.Results(t.Context(), slices.Values([]int{1})))
		if len(results) != 1 || !errors.Is(results[0].Err, context.DeadlineExceeded) || stage.Stats().Abandoned != 1 {
			t.Errorf("got %v, %+v", results, stage.Stats())
		}
	})
}

func BenchmarkStage(b *testing.B) {
	var pulled atomic.Int64
	b.ReportAllocs()
	stage := pipeline.NewStage(config{Concurrency: 6, Timeout: time.Minute, Work: echo})
	if err := stage.Run(b.Context(), count(b.N, &pulled), func(result) {}); err != nil {
		b.Fatal(err)
	}
}

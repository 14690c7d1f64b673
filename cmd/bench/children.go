package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/alitto/pond/v2"

	"example.com/crawl/pipeline/scheduler"
)

// runChild runs a side that is a Go library, in a process of its own so that it is
// measured like the others. It writes to the working directory.
func runChild(args []string) error {
	switch {
	case len(args) == 1 && args[0] == "scheduler":
		return countTasks(onScheduler)
	case len(args) == 1 && args[0] == "pond-submit": // returns a handle on each task, as the scheduler does
		return countTasks(onPond)
	case len(args) == 3 && args[0] == "colly-save":
		return collySave(args[1], args[2])
	case len(args) == 2 && args[0] == "colly-shop":
		return collyShop(args[1])
	case len(args) == 3 && args[0] == "colly-extract":
		return collyExtract(args[1], args[2])
	case len(args) > 5 && args[0] == "cluster":
		return runCluster(args[1:])
	case len(args) > 1 && args[0] == "job":
		return runProfile(args[1], args[2:])
	case len(args) == 3 && args[0] == "shape":
		n, err := strconv.Atoi(args[2])
		if err != nil {
			return err
		}
		return crawlShape(args[1], n)
	}
	return fmt.Errorf("there is no child %q", args)
}

const (
	taskCount = 1_000_000
	taskQueue = 1024
	countFile = "count"
)

// counted expects a child to report that it has done n of some unit.
func counted(n int, unit string) input {
	return func(context.Context, *lab) (workload, error) {
		return workload{check: func(_ context.Context, out string, m *measure) error {
			count, err := os.ReadFile(filepath.Join(out, countFile))
			if err == nil && string(count) != strconv.Itoa(n) {
				err = fmt.Errorf("did %s %s, not %d", count, unit, n)
			}
			m.count, m.unit = n, unit
			return err
		}}, nil
	}
}

func writeCount(n int64) error { return os.WriteFile(countFile, strconv.AppendInt(nil, n, 10), 0o644) }

func countTasks(run func(task func()) error) error {
	var count atomic.Int64
	if err := run(func() { count.Add(1) }); err != nil {
		return err
	}
	return writeCount(count.Load())
}

func onScheduler(task func()) error {
	ctx := context.Background()
	s := scheduler.New(scheduler.Config[struct{}]{Concurrency: runtime.NumCPU(), Queue: taskQueue})
	run := func(context.Context) (struct{}, error) {
		task()
		return struct{}{}, nil
	}
	for range taskCount {
		if _, err := s.Add(ctx, scheduler.Task[struct{}]{Run: run}); err != nil {
			return err
		}
	}
	if err := s.Wait(ctx); err != nil {
		return err
	}
	return s.Close(ctx)
}

func onPond(task func()) error {
	pool := pond.NewPool(runtime.NumCPU(), pond.WithQueueSize(taskQueue))
	for range taskCount {
		pool.Submit(task)
	}
	return pool.Stop().Wait()
}

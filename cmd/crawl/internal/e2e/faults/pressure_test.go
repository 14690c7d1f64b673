package faults_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

func TestPriorityOvertakesInASlowProcessStage(t *testing.T) {
	t.Parallel()
	// The urgent URL arrives last, when one other is being processed and the rest are queued.
	late, queued := e2e.NewGate(), make(chan struct{})
	w := newWorld(t, e2e.Routes{"a.test/urgent": late.Before(e2e.Echo), "*": e2e.Echo})
	var order []string
	step := crawler.WithStep(func(_ context.Context, doc *crawler.Document) error {
		<-queued
		order = append(order, doc.URL)
		return nil
	})
	job, _ := w.job(t, "extends: download\nstages: {process: {concurrency: 1}}",
		list("http://a.test/%d", 20)+"http://a.test/urgent\n  priority=1\n", step)
	go func() {
		defer close(queued)
		await(t, job, func(p crawler.Progress) bool { return p.Stages[2].Queued == 19 && p.Stages[2].Running == 1 })
		late.Open()
		await(t, job, func(p crawler.Progress) bool { return p.Stages[2].Queued == 20 })
	}()
	run(t, job)
	if slices.Index(order, "http://a.test/urgent") != 1 {
		t.Errorf("the order is %v", order)
	}
}

func TestAStepThatOutlivesItsTimeoutPublishesNothing(t *testing.T) {
	t.Parallel()
	var others atomic.Int64
	w := newWorld(t, e2e.Routes{"*": e2e.Echo})
	step := crawler.WithStep(func(ctx context.Context, doc *crawler.Document) error {
		if doc.URL != "http://a.test/0" {
			others.Add(1)
			return nil
		}
		<-ctx.Done()
		return doc.Save("files/late", []byte("late"))
	})
	job, d := w.job(t, "extends: download\nstages: {process: {concurrency: 1, timeout: 2s}}", list("http://a.test/%d", 10),
		step)
	run(t, job)
	d.Ended("http://a.test/0", "failed timeout", "stages.process.timeout")
	if files := d.Tree("files"); len(files) != 9 || others.Load() != 9 {
		t.Errorf("%d steps left %v", others.Load(), files)
	}
}

package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"example.com/crawl/configs"
)

const (
	// gcPercent lets a small heap grow well beyond what is live: parsing makes much garbage and keeps little.
	gcPercent = 400
	// runtimeOverhead is about what the runtime holds beside the heap and the stacks.
	runtimeOverhead = 12 << 20
)

// memoryBudget returns what the Go runtime may hold for a job, and by what factor the heap
// may outgrow what is live in any case. The program's code, SQLite's cache and the
// system's codecs come on top.
func memoryBudget(p *configs.Profile) (bytes int64, growth float64) {
	switch {
	case p.Images.Enabled:
		return 104 << 20, 1.25 // pixels hold no pointers, and cost little to collect
	case len(p.Extract) > 0 || len(p.Follow) > 0 || p.Markdown:
		return 96 << 20, 2.25 // the trees of pages are mostly garbage by the next collection
	case p.Mirror || p.WARC || p.Kind == configs.KindCheck:
		return 96 << 20, 1.75
	}
	return 56 << 20, 1.5
}

// collectLess sets gcPercent for every command. At the default, a short one such as get would spend a tenth of its
// time collecting garbage.
func collectLess() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// tuneMemory trades memory for speed, up to a budget, until ctx ends. It leaves a
// process alone that was given GOGC or GOMEMLIMIT.
func tuneMemory(ctx context.Context, p *configs.Profile) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	budget, growth := memoryBudget(p)

	// Under a fixed limit, a job that needs more memory would spend its time collecting garbage.
	// So the limit grows with the live heap.
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for limit := int64(0); ; {
		metrics.Read(inUse)
		liveHeap, stacks := float64(inUse[0].Value.Uint64()), int64(inUse[1].Value.Uint64())
		wanted := max(budget, int64(growth*liveHeap)+stacks+runtimeOverhead)
		if wanted != limit {
			limit = wanted
			debug.SetMemoryLimit(limit)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

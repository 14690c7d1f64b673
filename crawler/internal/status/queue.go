package status

import (
	"cmp"
	"context"
	"slices"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// queueSample is how many of the newest URLs are looked at.
	queueSample = 10_000
	// A place is named if it has this many queued URLs, and this share of them.
	leastQueued      = 20
	leastQueuedShare = 0.05
	shownPaths       = 5
)

// QueuedPath is a place that fills the queue.
type QueuedPath struct {
	// Pattern is a path with any query, as in "https://a.example/issues?*", or a folder. It suits scope.exclude.
	Pattern string `json:"pattern"`
	// Share is its part, from 0 to 1, of the newest URLs in the queue.
	Share float64 `json:"share"`
}

// queuedPaths returns the places that fill the queue, the fullest first.
func queuedPaths(ctx context.Context, f *frontier.Frontier) ([]QueuedPath, error) {
	urls, err := f.NewestPending(ctx, queueSample)
	counts := map[string]int{}
	for _, url := range urls {
		if u := weburl.Trusted(url); u.Query() != "" {
			counts[u.WithoutQuery().String()+"?*"]++
		} else {
			counts[u.Folder()+"*"]++
		}
	}
	var paths []QueuedPath
	for pattern, count := range counts {
		if share := float64(count) / float64(len(urls)); count >= leastQueued && share >= leastQueuedShare {
			paths = append(paths, QueuedPath{pattern, share})
		}
	}
	slices.SortFunc(paths, func(a, b QueuedPath) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Pattern, b.Pattern))
	})
	return paths[:min(len(paths), shownPaths)], err
}

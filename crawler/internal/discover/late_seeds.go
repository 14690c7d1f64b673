package discover

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// takenFeedPause is how long RereadFeeds waits before it looks again at a feed that is being read.
const takenFeedPause = 20 * time.Millisecond

// RereadFeeds queues again the sitemaps and feeds that were read before some seed had arrived, since more of their
// entries may now be in scope. Call it once the seeds are in the frontier.
func RereadFeeds(ctx context.Context, p *policy.Policy, f *frontier.Frontier) error {
	if p.Scope.Links == configs.LinksNone && !p.Scope.Sitemap {
		return nil
	}
	var outdated []int64
	current := map[string]uint32{} // the digest of each host that has been looked up
	for feed, err := range f.FeedRecords(ctx) {
		if err == nil {
			feed, err = awaitRelease(ctx, f, feed)
		}
		if err != nil {
			return err
		}
		for host, digest := range feed.Result.SeedScopes {
			if _, known := current[host]; !known {
				roots, err := seedRoots(ctx, f, host)
				if err != nil {
					return err
				}
				current[host] = scopeDigest(roots)
			}
			if current[host] != digest && feed.State == frontier.Done {
				outdated = append(outdated, feed.ID)
				break
			}
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	return f.Update(ctx, outdated, func(feed *frontier.Entry) {
		feed.Result.SeedScopes = nil // reading sets it again; a feed that is not read must not be queued forever
		feed.Requeue()
	})
}

// awaitRelease returns a record once it is no longer taken.
func awaitRelease(ctx context.Context, f *frontier.Frontier, record frontier.Record) (_ frontier.Record, err error) {
	for err == nil && record.State == frontier.Taken {
		if err := retry.Sleep(ctx, takenFeedPause); err != nil {
			return record, err
		}
		record, _, err = f.Find(ctx, record.Key())
	}
	return record, err
}

// scopeDigest changes with the set of folders that one host's seeds keep to.
func scopeDigest(roots []policy.Source) uint32 {
	var folders []string
	for _, root := range roots {
		path := root.URL.Path()
		folders = append(folders, path[:min(root.Root, len(path))])
	}
	slices.Sort(folders)
	return crc32.ChecksumIEEE([]byte(strings.Join(slices.Compact(folders), "\n")))
}

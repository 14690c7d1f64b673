package sinks

import (
	"context"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// shardSink is also a [part.Runner] and a [part.Repairer], through its packer.
type shardSink struct {
	*shards.Packer
	policy *policy.Policy
}

// NewShards returns the sink that packs a dataset's samples into shards.
func NewShards(_ context.Context, env *part.Env) (part.Sink, error) {
	if env.Policy.Kind != configs.KindDataset {
		return nil, nil
	}
	return &shardSink{shards.NewPacker(env.Policy, env.State), env.Policy}, nil
}

// Start implements [part.Starter]. The size of a shard decides the keys, and so cannot change.
func (s *shardSink) Start(job *frontier.Job, hasURLs bool) error {
	if hasURLs && job.ShardSize != s.policy.Dataset.ShardSize {
		return cause.Usagef("the dataset in %s has %d rows to a shard, and its keys would shift: "+
			"keep that, or choose another `output`", s.policy.Output, job.ShardSize)
	}
	job.ShardSize = s.policy.Dataset.ShardSize
	return nil
}

func (s *shardSink) Finish(ctx context.Context, end *part.RunEnd) error {
	if !end.Seeded {
		return nil
	}
	if s.policy.Prune && end.Over {
		if err := s.RepackPruned(ctx); err != nil {
			return err
		}
	}
	return s.PackFinished(ctx)
}

// countFailures takes a skipped seed for one more failure, since any large table of samples holds rows that opt out.
func (*shardSink) countFailures(_ *summary.Summary, f *failures) {
	if f.skippedSeeds > 0 {
		f.count, f.skippedSeeds = f.count+f.skippedSeeds, 0
		f.description = summary.Plural(f.count, "URL") + " failed or could not be taken"
	}
}

package sinks

import (
	"context"
	"fmt"

	"example.com/crawl/crawler/internal/mirror"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/refresh"
	"example.com/crawl/crawler/internal/suspect"
)

// NewRefresh returns the sink that decides what became of the URLs that a later pass did not reach,
// and of the files that it replaced.
func NewRefresh(_ context.Context, env *part.Env) (part.Sink, error) {
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		if end.Over {
			warning, err := refresh.MarkUnreached(ctx, env.Frontier)
			if err != nil {
				return err
			}
			if warning != "" {
				env.Warn(warning)
			}
		}
		aliases := refresh.IndexAliases{Frontier: env.Frontier, Output: env.Output, Derived: mirrorName(env)}
		if err := aliases.Settle(ctx); err != nil {
			return err
		}
		if !env.Policy.AcceptChanges && !env.Policy.ChecksLinks() {
			if err := suspect.HoldFilesBehindLogins(ctx, env.Frontier); err != nil {
				return err
			}
		}
		return refresh.SettleReplacements(ctx, env.Frontier, env.Previous())
	})
}

// mirrorName names a saved file's place in the mirror. It is nil if the job has none.
func mirrorName(env *part.Env) refresh.Derived {
	if !env.Policy.Mirror {
		return nil
	}
	return mirror.New(env.Policy, env.Frontier, env.Output).Name
}

// NewPrune returns the sink that removes the outputs of what is gone.
func NewPrune(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.Prune {
		return nil, nil
	}
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		if !end.Over {
			return nil
		}
		if len(end.Summary.Shortfalls) > 0 {
			env.Warn("nothing was pruned, since the refresh found too few items to be trusted")
			return nil
		}
		loss, err := refresh.CountGone(ctx, env.Frontier)
		if err != nil {
			return err
		}
		if loss.Most() && !env.Policy.PruneMost {
			end.Summary.Shortfalls = append(end.Summary.Shortfalls, fmt.Sprintf(
				"nothing was pruned, since %d of %d saved URLs seem gone, as behind a login or maintenance page: "+
					"read %s, and if it is right run again with `prune_most`", loss.Gone, loss.Of, changesFile))
			return nil
		}
		if err := refresh.Prune(ctx, env.Frontier, mirrorName(env)); err != nil {
			return err
		}
		return refresh.SettleReplacements(ctx, env.Frontier, env.Previous())
	})
}

package sinks

import (
	"context"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/storage/frontier"
)

type carrySink struct{ frontier *frontier.Frontier }

// NewCarry returns the sink that ends the reuse of links in a refresh. If any link may have changed, the pages whose
// links were reused are read after all. See [frontier.Carry].
func NewCarry(_ context.Context, env *part.Env) (part.Sink, error) {
	mayBegin := env.Policy.Refresh && env.Policy.LinkRecipe() != ""
	if !mayBegin && env.Frontier.Job().Carry == frontier.CarryOff {
		return nil, nil
	}
	return carrySink{env.Frontier}, nil
}

// Continue implements [part.Continuer].
func (s carrySink) Continue(ctx context.Context) error { return s.frontier.EndCarrying(ctx) }

func (carrySink) Finish(context.Context, *part.RunEnd) error { return nil }

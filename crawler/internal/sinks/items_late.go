package sinks

import (
	"context"
	"iter"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/pipeline/extract"
)

// LateRows makes the rows that are not known until a run ends, because they depend on other URLs. Those are the rows
// of the rules with a key, a detail page or a download.
type LateRows struct {
	env       *part.Env
	extractor *extract.Extractor
	rules     []string
}

// NewLateRows finds such rules in a job's profile.
func NewLateRows(env *part.Env) (*LateRows, error) {
	extractor, err := steps.Extractor(env.Policy)
	if err != nil {
		return nil, err
	}
	late := &LateRows{env: env, extractor: extractor}
	for _, rule := range env.Policy.Extract {
		if len(rule.Key) > 0 || rule.Detail != nil || extractor.HasDownloads(rule.Name) {
			late.rules = append(late.rules, rule.Name)
		}
	}
	return late, nil
}

// Covers reports whether the items that are stored under a name are only the material for late rows.
func (l *LateRows) Covers(name string) bool {
	return slices.Contains(l.rules, name) || extract.IsDetailName(name)
}

// Rows yields the rows of a rule as its file has them. Each is valid until the next.
func (l *LateRows) Rows(ctx context.Context, rule string) iter.Seq2[[]byte, error] {
	return l.extractor.Rows(rule, &rowStore{ctx: ctx, env: l.env}, new(extract.RowCounts))
}

package builtin

import (
	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/shards"
)

// Rows returns what the rows of the job's inputs stand for.
func Rows(p *policy.Policy) seeding.Rows {
	if p.Kind == configs.KindDataset {
		return shards.Rows{Policy: p}
	}
	return seeding.NamedRows{Policy: p}
}

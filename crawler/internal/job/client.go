package job

import (
	"context"
	"errors"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/get"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// NewClient returns a client for requests outside a pipeline. It keeps partial downloads in the folder partials, or
// in a temporary one if that is "".
func (o *Options) NewClient(p *policy.Policy, partials string) (*fetch.Client, error) {
	options := engine.ClientOptions(p)
	options.SpoolDir, options.Resolver, options.Dial = partials, o.Resolver, o.Dial
	client, err := fetch.NewClient(options)
	if _, local := errors.AsType[*fetch.LocalError](err); err != nil && !local {
		return nil, &cause.UsageError{Err: err}
	}
	return client, err
}

func (r *Run) fetchChecksums(ctx context.Context, u weburl.URL) (*seeds.Checksums, error) {
	client, err := r.NewClient(r.Policy, "")
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return get.FetchChecksums(ctx, r.Policy, r.Credentials, client, u)
}

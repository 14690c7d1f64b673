package suspect

import (
	"context"

	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// HoldFilesBehindLogins fails the addresses of files that have redirected to a login page.
// In a crawl that page is a URL of its own, so the gate sees the two apart.
func HoldFilesBehindLogins(ctx context.Context, f *frontier.Frontier) error {
	tally, err := f.Tally(ctx)
	if err != nil || tally[frontier.Redirected] == 0 {
		return err
	}
	var ids []int64
	for record, err := range f.Records(ctx, frontier.Redirected) {
		if err != nil {
			return err
		}
		if record.Final.Result.IsLogin && !record.Roles.Has(frontier.Guess) && scope.NamesFile(weburl.Trusted(record.URL)) {
			ids = append(ids, record.ID)
		}
	}
	held := failure(reasonFileLeadsToLogin)
	return f.Update(ctx, ids, func(e *frontier.Entry) {
		e.State, e.Target, e.Result.Change = frontier.Failed, 0, ""
		e.Result.Cause, e.Result.Reason, e.Result.Temporary = held.Cause, held.Reason, held.Temporary
		e.Result.FinalURL, e.Result.HasLinks = "", false
		if len(e.Result.Files()) == 0 {
			e.Result.Round = 0
		}
	})
}

package seeding

import (
	"context"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// withdrawalsAtOnce is how many listings are withdrawn in one transaction.
const withdrawalsAtOnce = 512

// withdraw withdraws an input's listings that match, as plan says.
func (r *revision) withdraw(
	ctx context.Context, source int64, match func(frontier.Listing) bool, plan func(*frontier.Withdrawal) (needed bool),
) error {
	var listings []frontier.Listing
	for listing, err := range r.state.Frontier.Listings(ctx, source) {
		if err != nil {
			return err
		}
		if match(listing) {
			listings = append(listings, listing)
		}
		if len(listings) == withdrawalsAtOnce {
			if err := r.withdrawListings(ctx, listings, plan); err != nil {
				return err
			}
			listings = nil
		}
	}
	return r.withdrawListings(ctx, listings, plan)
}

// withdrawListings moves the files first, so that after a kill the next run finds the listings and finishes the work.
func (r *revision) withdrawListings(
	ctx context.Context, listings []frontier.Listing, plan func(*frontier.Withdrawal) bool,
) error {
	if len(listings) == 0 {
		return nil
	}
	f := r.state.Frontier
	all, err := f.PlanWithdrawals(ctx, listings)
	if err != nil {
		return err
	}
	var withdrawals []frontier.Withdrawal
	for _, w := range all {
		if plan(&w) {
			withdrawals = append(withdrawals, w)
		}
	}
	paths, err := findRowFiles(ctx, f, withdrawals)
	if err != nil || len(withdrawals) == 0 {
		return err
	}
	if err := r.previous.Retire(ctx, paths); err != nil {
		return err
	}
	r.moved += len(paths)
	return f.Withdraw(ctx, withdrawals, r.unlist)
}

// findRowFiles gives each dropped row its files, which are those of its entry whose names it owns. It returns them all.
func findRowFiles(ctx context.Context, f *frontier.Frontier, withdrawals []frontier.Withdrawal) ([]string, error) {
	type file struct {
		of   *frontier.Withdrawal
		path string
	}
	var candidates []file
	var claims []frontier.Claim
	for i := range withdrawals {
		w := &withdrawals[i]
		if !w.DropsRow || w.RowKey == "" {
			continue
		}
		owner := policy.Owner(w.RequestKey, &frontier.Row{Key: w.RowKey})
		w.Owner = files.Reservation("", owner).Owner
		for _, output := range w.Entry.Result.Files() {
			candidates = append(candidates, file{w, output.Path})
			claims = append(claims, files.Reservation(output.Path, owner))
		}
	}
	holders, err := f.Claim(ctx, claims)
	if err != nil {
		return nil, err
	}
	var paths []string
	for i, candidate := range candidates {
		if holders[i].Owner == candidate.of.Owner {
			candidate.of.Paths = append(candidate.of.Paths, candidate.path)
			paths = append(paths, candidate.path)
		}
	}
	return paths, nil
}

// unlist takes out of the job a URL that no input asks for any more.
func (r *revision) unlist(e *frontier.Entry) {
	hasOutputs := len(e.Result.Files()) > 0 || e.Result.Items != ""
	isList := !r.isTable && r.in.Kind == seeds.KindFile
	if isList && (e.State == frontier.Redirected || e.State == frontier.Done && hasOutputs) {
		return
	}
	kept := e.Result.Copy
	if !hasOutputs {
		kept = frontier.Copy{}
	}
	e.State, e.Roles, e.Target, e.Fetch = frontier.Skipped, 0, 0, frontier.FetchState{}
	e.Result = frontier.Result{Cause: cause.Removed, Reason: "it is no longer in " + r.in.String(), Copy: kept}
}

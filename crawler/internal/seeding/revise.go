package seeding

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// withdrawalsAtOnce is how many listings are withdrawn in one transaction.
const withdrawalsAtOnce = 512

// Revise implements [Rows]. It withdraws what has left an input, so that its names are free
// before any new row asks for them. What becomes of a URL that is done depends on the input:
//
//	input    still counts  files move to previous/
//	table    no            those that the row named
//	folder   no            only if another picture now has the name
//	list     yes           only if another URL now has the name
//
// Lists and folders are often emptied as the work is done, and that is no reason to lose the work.
func (n NamedRows) Revise(ctx context.Context, s *state.State, in *Input) error {
	if in.Stored.Name == "" || in.Unchanged() || !canBeReadTwice(in.Source) {
		return nil
	}
	known, err := n.wasRead(ctx, s.Frontier, in)
	if err != nil || !known {
		return err
	}
	r := &revision{
		state: s, in: in, previous: previous.Keeper{Output: s.Output, Keep: n.Policy.KeepPrevious},
		hashSeed: maphash.MakeSeed(), freed: map[uint64]bool{},
	}
	if err := r.read(ctx, n); err != nil {
		return err
	}
	if err := r.withdraw(ctx, r.hasLeft, r.planRemoval); err != nil {
		return err
	}
	if r.moved > 0 && n.Policy.KeepPrevious {
		in.Warn(fmt.Sprintf("%s has changed: files moved to previous/: %d", in, r.moved))
	}
	if len(r.freed) == 0 {
		return nil
	}
	return r.withdraw(ctx, r.wantsFreedName, planRenaming)
}

// wasRead reports whether the job has listings of an input.
func (NamedRows) wasRead(ctx context.Context, f *frontier.Frontier, in *Input) (bool, error) {
	if in.Stored.Label != "" || f.Job().MigratedFrom == 0 {
		return in.Stored.Seeds > 0, nil
	}
	oldName, err := filepath.Abs(in.Path)
	if err != nil {
		return false, err
	}
	return f.AdoptRows(ctx, oldName, in.Stored)
}

// revision compares an input with its listings. It holds the input as sorted hashes, at 16 bytes to a row.
type revision struct {
	state    *state.State
	in       *Input
	previous previous.Keeper

	hashSeed    maphash.Seed
	rows, names []uint64
	isTable     bool

	freed map[uint64]bool // the names that are wanted and have been taken from another row
	moved int
}

func (r *revision) rowHash(requestKey, rowKey string) uint64 {
	return maphash.Comparable(r.hashSeed, [2]string{requestKey, rowKey})
}

func (r *revision) nameHash(rowKey string) uint64 {
	return maphash.String(r.hashSeed, strings.ToLower(rowKey))
}

func (r *revision) read(ctx context.Context, n NamedRows) error {
	for seed, err := range r.in.Seeds(ctx) {
		if err != nil {
			return err
		}
		if errors.Is(seed.Problem, seeds.ErrNoURL) {
			continue
		}
		r.isTable = seed.Columns != nil
		link := n.linkOf(r.in, &seed)
		r.rows = append(r.rows, r.rowHash(link.Key(), link.RowKey()))
		if link.Row != nil && !strings.HasSuffix(link.Row.Key, "/") { // which names only a folder
			r.names = append(r.names, r.nameHash(link.Row.Key))
		}
	}
	slices.Sort(r.rows)
	slices.Sort(r.names)
	return nil
}

func (r *revision) isWanted(rowKey string) bool {
	_, found := slices.BinarySearch(r.names, r.nameHash(rowKey))
	return found
}

// hasLeft is false for all of an input that is now empty, which is more likely a failed export than a wish.
func (r *revision) hasLeft(l frontier.Listing) bool {
	_, found := slices.BinarySearch(r.rows, r.rowHash(l.RequestKey, l.RowKey))
	return !found && len(r.rows) > 0 && (l.Current || r.isWanted(l.RowKey))
}

func (r *revision) planRemoval(w *frontier.Withdrawal) (needed bool) {
	wanted := r.isWanted(w.RowKey)
	hasFiles := len(w.Entry.Result.Files()) > 0
	w.DropsRow = !w.SharesRow && (!hasFiles || w.RowKey != "" && (r.isTable || wanted))
	if w.DropsRow && wanted {
		r.freed[r.nameHash(w.RowKey)] = true
	}
	return true
}

func (r *revision) wantsFreedName(l frontier.Listing) bool {
	return l.Current && r.freed[r.nameHash(l.RowKey)]
}

// planRenaming withdraws a row that got a suffix because its name was taken. Reading the input adds it again.
func planRenaming(w *frontier.Withdrawal) (needed bool) {
	w.DropsRow = true
	return w.Entry.Result.Clash && !w.SharesRow
}

// withdraw withdraws the listings that match, as plan says.
func (r *revision) withdraw(
	ctx context.Context, match func(frontier.Listing) bool, plan func(*frontier.Withdrawal) (needed bool),
) error {
	var batch []frontier.Listing
	for listing, err := range r.state.Frontier.Listings(ctx, r.in.Stored.ID()) {
		if err != nil {
			return err
		}
		if match(listing) {
			batch = append(batch, listing)
		}
		if len(batch) == withdrawalsAtOnce {
			if err := r.withdrawBatch(ctx, batch, plan); err != nil {
				return err
			}
			batch = nil
		}
	}
	return r.withdrawBatch(ctx, batch, plan)
}

// withdrawBatch moves the files first. After a kill the listings are still there, and the next run finishes the work.
func (r *revision) withdrawBatch(
	ctx context.Context, batch []frontier.Listing, plan func(*frontier.Withdrawal) bool,
) error {
	if len(batch) == 0 {
		return nil
	}
	f := r.state.Frontier
	all, err := f.PlanWithdrawals(ctx, batch)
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

package seeding

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/frontier"
)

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
	if err != nil {
		return err
	}
	r := &revision{
		rows: n, state: s, in: in, previous: previous.Keeper{Output: s.Output, Keep: n.Policy.KeepPrevious},
		hashSeed: maphash.MakeSeed(), freed: map[uint64]bool{},
	}
	if known {
		if err := r.withdrawRemoved(ctx); err != nil {
			return err
		}
	}
	earlier, err := r.takeOverNames(ctx)
	if err != nil {
		return err
	}
	if r.moved > 0 && n.Policy.KeepPrevious {
		in.Warn(fmt.Sprintf("%s changes earlier rows: files moved to previous/: %d", in, r.moved))
	}
	if len(r.freed) == 0 {
		return nil
	}
	for _, source := range append(earlier, in.Stored.ID()) {
		if err := r.withdraw(ctx, source, r.wantsFreedName, planRenaming); err != nil {
			return err
		}
	}
	return nil
}

func (r *revision) withdrawRemoved(ctx context.Context) error {
	if err := r.read(ctx); err != nil {
		return err
	}
	return r.withdraw(ctx, r.in.Stored.ID(), r.hasLeft, r.planRemoval)
}

// takeOverNames withdraws the rows of earlier inputs whose names this table gives to other URLs, as when it is a
// corrected copy of one. It returns those inputs. Names that come from no column may be alike by chance, and stay.
func (r *revision) takeOverNames(ctx context.Context) (earlier []int64, err error) {
	if r.rows.Policy.Template == nil {
		return nil, nil
	}
	isReplaced := func(l frontier.Listing) bool { return r.isWanted(l.RowKey) && r.hasLeft(l) }
	for listing, err := range r.state.Frontier.OtherNamedListings(ctx, r.in.Stored.ID()) {
		if err != nil {
			return nil, err
		}
		if r.in.Together[listing.Source] || slices.Contains(earlier, listing.Source) {
			continue
		}
		if err := r.read(ctx); err != nil {
			return nil, err
		}
		if !r.namesByColumn {
			return nil, nil
		}
		if isReplaced(listing) {
			earlier = append(earlier, listing.Source)
		}
	}
	for _, source := range earlier {
		if err := r.state.Frontier.ForgetStamp(ctx, source); err != nil {
			return nil, err
		}
		if err := r.withdraw(ctx, source, isReplaced, r.planRemoval); err != nil {
			return nil, err
		}
	}
	return earlier, nil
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
	rows     NamedRows
	state    *state.State
	in       *Input
	previous previous.Keeper

	hashSeed               maphash.Seed
	isRead                 bool
	rowHashes, nameHashes  []uint64
	isTable, namesByColumn bool

	freed map[uint64]bool // the names that are wanted and have been taken from another row
	moved int
}

func (r *revision) rowHash(requestKey, rowKey string) uint64 {
	return maphash.Comparable(r.hashSeed, [2]string{requestKey, rowKey})
}

func (r *revision) nameHash(rowKey string) uint64 {
	return maphash.String(r.hashSeed, strings.ToLower(rowKey))
}

// read reads the input, unless it has done so.
func (r *revision) read(ctx context.Context) error {
	if r.isRead {
		return nil
	}
	r.isRead = true
	template := r.rows.Policy.Template
	for seed, err := range r.in.Seeds(ctx) {
		if err != nil {
			return err
		}
		if errors.Is(seed.Problem, seeds.ErrNoURL) {
			continue
		}
		r.isTable = seed.Columns != nil
		r.namesByColumn = r.namesByColumn || template != nil && template.UsesColumn(seed.Columns)
		link := r.rows.linkOf(r.in, &seed)
		r.rowHashes = append(r.rowHashes, r.rowHash(link.Key(), link.RowKey()))
		if link.Row != nil && !strings.HasSuffix(link.Row.Key, "/") { // which names only a folder
			r.nameHashes = append(r.nameHashes, r.nameHash(link.Row.Key))
		}
	}
	slices.Sort(r.rowHashes)
	slices.Sort(r.nameHashes)
	return nil
}

func (r *revision) isWanted(rowKey string) bool {
	_, found := slices.BinarySearch(r.nameHashes, r.nameHash(rowKey))
	return found
}

// hasLeft reports whether a row was removed. It is false if the input is empty, which is probably a failed export.
func (r *revision) hasLeft(l frontier.Listing) bool {
	_, found := slices.BinarySearch(r.rowHashes, r.rowHash(l.RequestKey, l.RowKey))
	return !found && len(r.rowHashes) > 0 && (l.Current || r.isWanted(l.RowKey))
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
	return l.Current && r.freed[r.nameHash(l.RowKey)] && !r.hasLeft(l)
}

// planRenaming withdraws a row that got a suffix because its name was taken. Reading the input adds it again.
func planRenaming(w *frontier.Withdrawal) (needed bool) {
	w.DropsRow = true
	return w.Entry.Result.Clash && !w.SharesRow
}

package task

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// inventory tells which planned outputs a copy has.
type inventory struct {
	copy  *frontier.Copy
	store files.Store
	// byID holds the copy's files by the planned output that they answer. A URL may have thousands.
	byID map[string][]frontier.Output
}

func newInventory(c *frontier.Copy, store files.Store) inventory {
	in := inventory{copy: c, store: store}
	if files := c.Files(); len(files) > 0 {
		in.byID = map[string][]frontier.Output{}
		for _, output := range files {
			id := part.PlannedID(output.ID)
			in.byID[id] = append(in.byID[id], output)
		}
	}
	return in
}

// marked reports whether the work for an output was done with this recipe, and left more than files.
func (in inventory) marked(id, recipe string) bool {
	return slices.Contains(in.copy.Marks, frontier.Mark{OutputID: id, Recipe: recipe})
}

// has reports whether an output was made with this recipe, and its files are still there.
func (in inventory) has(ctx context.Context, id, recipe string) bool {
	found := in.marked(id, recipe)
	for _, output := range in.byID[id] {
		if output.Recipe != recipe {
			continue
		}
		if !Intact(ctx, in.store, output) {
			return false
		}
		found = true
	}
	return found
}

// Intact reports whether an output is still in the store, at its size. One that was
// committed to the state folder is a sink's to look after, unless another file stands in for it:
// then both must be there.
func Intact(ctx context.Context, store files.Store, output frontier.Output) bool {
	if output.StandIn != nil {
		_, errOwn := store.Stat(ctx, output.Path)
		_, errStandIn := store.Stat(ctx, output.StandIn.Path) // its size is the other URL's concern
		return errOwn == nil && errStandIn == nil
	}
	if state.IsInternal(output.Path) {
		return true
	}
	info, err := store.Stat(ctx, output.Path)
	return err == nil && info.Size() == output.Bytes
}

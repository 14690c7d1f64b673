package mdsite

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// batchSize is how many files are moved, and how many entries stored, at a time.
const batchSize = 256

// moveFiles leaves the originals in markdown/ and the copies in the state folder.
//
// A file leaves markdown/ before its entry says so. After a kill in between, the next run finds it missing and makes
// it again, so markdown/ never holds a file that the job has forgotten.
func (s Site) moveFiles(ctx context.Context, pages []*page) error {
	var newCopies, misplaced []*page
	newName := map[*page]string{}
	for _, p := range pages {
		inState := state.IsInternal(p.output.Path)
		switch {
		case p.original == nil && inState:
			newName[p] = policy.MarkdownName(weburl.Trusted(p.source))
			misplaced = append(misplaced, p)
		case p.original != nil && !inState:
			newCopies = append(newCopies, p)
			// If /index.html came before /, it took the name index.md and the original got a suffix.
			if newName[p.original] == "" && files.IsVariant(p.original.output.Path, p.output.Path) {
				newName[p.original] = p.output.Path
				misplaced = append(misplaced, p.original)
			}
		}
	}
	for batch := range slices.Chunk(newCopies, batchSize) {
		if err := s.setAside(ctx, batch); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(misplaced, batchSize) {
		if err := s.rename(ctx, batch, newName); err != nil {
			return err
		}
	}
	return s.pointCopiesAtOriginals(ctx, pages)
}

// setAside moves the files of copies to the state folder, and frees their names.
func (s Site) setAside(ctx context.Context, copies []*page) error {
	var moves []files.Move
	var oldNames []string
	for _, p := range copies {
		staged, err := s.stage(ctx, p)
		if err != nil {
			return err
		}
		oldNames = append(oldNames, p.output.Path)
		sum := sha256.Sum256([]byte(p.key))
		p.output.Path = state.Folder + "/copies/" + hex.EncodeToString(sum[:16]) + ".txt"
		p.output.StandIn = standInFor(p)
		moves = append(moves, files.Move{File: staged, Name: p.output.Path})
	}
	if err := s.Output.Store.Publish(ctx, moves); err != nil {
		return err
	}
	if err := s.Output.Placer.Release(ctx, oldNames); err != nil {
		return err
	}
	return s.store(ctx, copies)
}

// rename gives the files of originals new names in markdown/.
func (s Site) rename(ctx context.Context, pages []*page, newName map[*page]string) error {
	var placements []*files.Placement
	var oldNames []string
	for _, p := range pages {
		staged, err := s.stage(ctx, p)
		if err != nil {
			return err
		}
		placements = append(placements, &files.Placement{File: staged, Name: newName[p], Owner: p.key})
		if !state.IsInternal(p.output.Path) { // an entry takes a file in the state folder to be there, so that one stays
			oldNames = append(oldNames, p.output.Path)
		}
	}
	if err := s.Output.Placer.Place(ctx, placements); err != nil {
		return err
	}
	for i, p := range pages {
		p.output.Path = placements[i].Name
		p.output.StandIn = nil
	}
	oldNames = slices.DeleteFunc(oldNames, func(name string) bool {
		return slices.ContainsFunc(pages, func(p *page) bool { return p.output.Path == name })
	})
	if err := s.Output.Placer.Release(ctx, oldNames); err != nil {
		return err
	}
	return s.store(ctx, pages)
}

func (s Site) stage(ctx context.Context, p *page) (files.Staged, error) {
	return s.Output.Spool.Write(func(w io.Writer) error { return s.Output.Copy(ctx, w, p.output.Path) })
}

// pointCopiesAtOriginals has the manifest list, for each copy, the file that its original now has.
func (s Site) pointCopiesAtOriginals(ctx context.Context, pages []*page) error {
	var changed []*page
	for _, p := range pages {
		if p.original == nil {
			continue
		}
		old, standIn := p.output.StandIn, standInFor(p)
		if old == nil || old.Path != standIn.Path || old.Bytes != standIn.Bytes || old.Note != standIn.Note {
			p.output.StandIn = standIn
			changed = append(changed, p)
		}
	}
	for batch := range slices.Chunk(changed, batchSize) {
		if err := s.store(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func standInFor(p *page) *frontier.Output {
	original := p.original
	return &frontier.Output{
		Path: original.output.Path, Bytes: original.output.Bytes,
		Note: "a copy of " + original.source, DuplicateOf: original.source,
	}
}

// store records the pages' outputs in their entries.
func (s Site) store(ctx context.Context, pages []*page) error {
	var ids []int64
	outputs := map[int64]frontier.Output{}
	for _, p := range pages {
		ids = append(ids, p.id)
		outputs[p.id] = p.output
	}
	return s.Frontier.Update(ctx, ids, func(e *frontier.Entry) {
		e.Result.SetOutputs([]frontier.Output{outputs[e.ID]})
	})
}

package mdsite

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	// batchSize is how many files are moved, and how many entries stored, at a time.
	batchSize = 1024
	// movingNote is the frontier's note that lists the old names of the files that are being moved.
	//
	// A file is written under its new name, then its entry is changed, and only then is the old name removed. So an entry
	// always lists a file that exists. After a kill the next run makes the same move again, or removes the old name.
	movingNote = "markdown-moving"
)

// moveFiles leaves the originals in markdown/ and the copies in the state folder.
func (s Site) moveFiles(ctx context.Context, pages []*page) error {
	toSetAside, toPlace := planMoves(pages, s.Frontier.Job())
	copies := map[*page][]*page{}
	for _, p := range pages {
		if p.original != nil {
			copies[p.original] = append(copies[p.original], p)
		}
	}
	for batch := range slices.Chunk(toSetAside, batchSize) {
		if err := s.move(ctx, batch, copies, s.setAside); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(toPlace, batchSize) {
		if err := s.move(ctx, batch, copies, s.place); err != nil {
			return err
		}
	}
	outdated := slices.DeleteFunc(slices.Clone(pages), (*page).hasRightStandIn)
	for batch := range slices.Chunk(outdated, batchSize) {
		if err := s.store(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// publisher writes the staged files of pages under new names, and sets the pages' paths.
type publisher func(ctx context.Context, pages []*page, staged []files.Staged) error

// move gives pages their new names. The entries of their copies, which list the same files, change with them.
func (s Site) move(ctx context.Context, pages []*page, copies map[*page][]*page, publish publisher) error {
	var oldNames []string
	for _, p := range pages {
		oldNames = append(oldNames, p.path)
	}
	if err := frontier.SaveNote(ctx, s.Frontier, movingNote, oldNames); err != nil {
		return err
	}
	staged := make([]files.Staged, len(pages))
	err := files.ForEach(s.Output.Store, len(pages), func(i int) (err error) {
		staged[i], err = s.Output.Spool.Write(func(w io.Writer) error { return s.Output.Copy(ctx, w, oldNames[i]) })
		return err
	})
	if err != nil {
		return err
	}
	if err := publish(ctx, pages, staged); err != nil {
		return err
	}
	changed := slices.Clone(pages)
	for _, p := range pages {
		changed = append(changed, copies[p]...)
	}
	if err := s.store(ctx, changed); err != nil {
		return err
	}
	return s.removeUnlisted(ctx, oldNames, pages)
}

// setAside is the publisher for the state folder.
func (s Site) setAside(ctx context.Context, pages []*page, staged []files.Staged) error {
	moves := make([]files.Move, len(pages))
	for i, p := range pages {
		sum := sha256.Sum256([]byte(p.key))
		p.path = state.Folder + "/copies/" + hex.EncodeToString(sum[:16]) + ".txt"
		moves[i] = files.Move{File: staged[i], Name: p.path}
	}
	return s.Output.Store.Publish(ctx, moves)
}

// place is the publisher for markdown/. A page whose name is taken gets a suffix.
func (s Site) place(ctx context.Context, pages []*page, staged []files.Staged) error {
	placements := make([]*files.Placement, len(pages))
	for i, p := range pages {
		placements[i] = &files.Placement{File: staged[i], Name: p.plainName(), Owner: p.key}
	}
	if err := s.Output.Placer.Place(ctx, placements); err != nil {
		return err
	}
	for i, p := range pages {
		p.path = placements[i].Name
	}
	return nil
}

// removeUnlisted deletes the files under those of the names that none of the pages has, and ends the batch.
func (s Site) removeUnlisted(ctx context.Context, names []string, pages []*page) error {
	unlisted := map[string]bool{}
	for _, name := range names {
		unlisted[strings.ToLower(name)] = true
	}
	for _, p := range pages {
		delete(unlisted, strings.ToLower(p.path))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !unlisted[strings.ToLower(name)] })
	if err := s.Output.Placer.Release(ctx, names); err != nil {
		return err
	}
	return frontier.SaveNote(ctx, s.Frontier, movingNote, []string{})
}

// removeSpareFiles clears up after a run that was killed while it moved files.
func (s Site) removeSpareFiles(ctx context.Context, pages []*page) error {
	names, err := frontier.LoadNote[[]string](ctx, s.Frontier, movingNote)
	if err != nil || len(names) == 0 {
		return err
	}
	return s.removeUnlisted(ctx, names, pages)
}

// store records in the pages' entries where their files are, and which file the manifest lists for each copy.
func (s Site) store(ctx context.Context, pages []*page) error {
	var ids []int64
	byID := map[int64]*page{}
	for _, p := range pages {
		p.standIn = p.wantedStandIn()
		ids = append(ids, p.id)
		byID[p.id] = p
	}
	return s.Frontier.Update(ctx, ids, func(e *frontier.Entry) {
		if output, ok := e.Result.Output(OutputID); ok {
			output.Path, output.StandIn = byID[e.ID].path, byID[e.ID].standIn
			e.Result.SetOutputs([]frontier.Output{output})
		}
	})
}

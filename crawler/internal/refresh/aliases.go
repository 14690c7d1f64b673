package refresh

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// IndexAliases looks after the file that a folder's URL and its index.html share while they
// are the same. A refresh brings the two one after the other, or only one of them.
type IndexAliases struct {
	Frontier *frontier.Frontier
	Output   files.Output
	Derived  Derived
}

// Settle leaves each pair with one file if they are the same, and otherwise with one each.
// It needs the backups of replaced files, and so comes before [SettleReplacements].
func (a IndexAliases) Settle(ctx context.Context) error {
	if a.Frontier.Job().Pass == 1 {
		return nil
	}
	for index, err := range a.Frontier.IndexRecords(ctx) {
		if err != nil {
			return err
		}
		folder, found, err := a.Frontier.Find(ctx, policy.IndexAlias(weburl.Trusted(index.URL)))
		if found {
			err = errors.Join(a.settle(ctx, index.Entry, folder.Entry), a.settle(ctx, folder.Entry, index.Entry))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle moves e, if of the two it should be the one to move.
func (a IndexAliases) settle(ctx context.Context, e, alias *frontier.Entry) error {
	mine, theirs := &e.Result.Copy, &alias.Result.Copy
	switch same := mine.SHA256 == theirs.SHA256; {
	case mine.SHA256 == "" || theirs.SHA256 == "" || mine.Path == "" || theirs.Path == "":
	case same && mine.Path != theirs.Path && files.IsVariant(mine.Path, theirs.Path):
		return a.join(ctx, e, theirs.Path)
	case !same && mine.Path == theirs.Path:
		return a.separate(ctx, e)
	}
	return nil
}

// join deletes e's own file in favour of its alias's.
func (a IndexAliases) join(ctx context.Context, e *frontier.Entry, shared string) error {
	own := []string{e.Result.Path}
	if a.Derived != nil {
		own = append(own, a.Derived(ctx, &e.Result.Copy))
	}
	if err := a.Output.Placer.Remove(ctx, own); err != nil {
		return err
	}
	return a.rename(ctx, e, shared)
}

// separate gives e a file of its own, if its alias has replaced the one that they shared.
func (a IndexAliases) separate(ctx context.Context, e *frontier.Entry) error {
	hash := sha256.New()
	staged, err := a.Output.Spool.Write(func(w io.Writer) error {
		return a.Output.Copy(ctx, io.MultiWriter(w, hash), previous.BackupName(e.Result.Path))
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || hex.EncodeToString(hash.Sum(nil)) != e.Result.SHA256 { // e is the one that has changed
		staged.Discard()
		return nil
	}
	placement := files.Placement{File: staged, Name: e.Result.Path, Owner: e.URL}
	if err := a.Output.Placer.Place(ctx, []*files.Placement{&placement}); err != nil {
		return err
	}
	return a.rename(ctx, e, placement.Name)
}

func (a IndexAliases) rename(ctx context.Context, e *frontier.Entry, path string) error {
	e.Result.Path = path
	return a.Frontier.Update(ctx, []int64{e.ID}, func(stored *frontier.Entry) { stored.Result.Path = path })
}

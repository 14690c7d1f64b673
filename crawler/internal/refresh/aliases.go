package refresh

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"strings"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// IndexAliases looks after the file that a folder and its index.html share. A refresh brings
// the two one after the other, or only one of them, so the old content is put aside
// before it is replaced, and the pair is settled when the run ends.
type IndexAliases struct {
	Frontier *frontier.Frontier
	Output   files.Output
	Derived  Derived
}

// asideName returns where the old content of a URL is kept.
func asideName(url string) string {
	sum := sha256.Sum256([]byte(url))
	return ".crawl/twins/" + hex.EncodeToString(sum[:16])
}

// PutAside keeps the old copy of a URL that has changed, if a twin may need it.
func (t IndexAliases) PutAside(ctx context.Context, u weburl.URL, old *frontier.Copy) error {
	other := policy.IndexAlias(u)
	if other == "" || old.Path == "" || t.Frontier.Job().Pass == 1 {
		return nil
	}
	twin, found, err := t.Frontier.Find(ctx, other)
	if !found || twin.Result.Path != "" && twin.Result.Path != old.Path {
		return err
	}
	staged, ok, err := t.stage(ctx, old.Path, old.SHA256)
	if !ok {
		return err
	}
	return t.Output.Store.Publish(ctx, []files.Move{{File: staged, Name: asideName(u.String())}})
}

// stage copies a stored file, if it is there and has the given SHA-256.
func (t IndexAliases) stage(ctx context.Context, name, sum string) (staged files.Staged, ok bool, err error) {
	hash := sha256.New()
	staged, err = t.Output.Spool.Write(func(w io.Writer) error {
		return t.Output.Copy(ctx, io.MultiWriter(w, hash), name)
	})
	if ok = err == nil && hex.EncodeToString(hash.Sum(nil)) == sum; !ok {
		staged.Discard()
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return staged, ok, err
}

// Settle leaves twins with one file if they are the same, and otherwise with one each.
func (t IndexAliases) Settle(ctx context.Context) error {
	if t.Frontier.Job().Pass == 1 {
		return nil
	}
	for index, err := range t.Frontier.Records(ctx) {
		if err != nil {
			return err
		}
		if !strings.HasSuffix(index.URL, "/index.html") {
			continue
		}
		folder, found, err := t.Frontier.Find(ctx, policy.IndexAlias(weburl.Trusted(index.URL)))
		if found {
			err = errors.Join(t.settle(ctx, index.Entry, folder.Entry), t.settle(ctx, folder.Entry, index.Entry))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle moves e, if it should be the one to move, and drops what was put aside for it.
func (t IndexAliases) settle(ctx context.Context, e, twin *frontier.Entry) (err error) {
	mine, theirs := &e.Result.Copy, &twin.Result.Copy
	switch same := mine.SHA256 == theirs.SHA256; {
	case mine.SHA256 == "" || theirs.SHA256 == "" || mine.Path == "" || theirs.Path == "":
	case same && mine.Path != theirs.Path && files.IsVariant(mine.Path, theirs.Path):
		err = t.join(ctx, e, theirs.Path)
	case !same && mine.Path == theirs.Path:
		err = t.part(ctx, e, twin)
	}
	if err != nil {
		return err
	}
	return t.Output.Store.Remove(ctx, asideName(twin.URL))
}

// join deletes e's own file in favour of its twin's.
func (t IndexAliases) join(ctx context.Context, e *frontier.Entry, shared string) error {
	own := []string{e.Result.Path}
	if t.Derived != nil {
		own = append(own, t.Derived(ctx, &e.Result.Copy))
	}
	if err := t.Output.Placer.Remove(ctx, own); err != nil {
		return err
	}
	return t.rename(ctx, e, shared)
}

// part gives e a file of its own, if its twin has replaced the one that they shared.
func (t IndexAliases) part(ctx context.Context, e, twin *frontier.Entry) error {
	staged, ok, err := t.stage(ctx, asideName(twin.URL), e.Result.SHA256)
	if !ok {
		return err
	}
	wish := files.Placement{File: staged, Name: e.Result.Path, Owner: e.URL}
	if err := t.Output.Placer.Place(ctx, []*files.Placement{&wish}); err != nil {
		return err
	}
	return t.rename(ctx, e, wish.Name)
}

func (t IndexAliases) rename(ctx context.Context, e *frontier.Entry, path string) error {
	e.Result.Path = path
	return t.Frontier.Update(ctx, []int64{e.ID}, func(stored *frontier.Entry) { stored.Result.Path = path })
}

package refresh

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// SettleReplacements brings the files that runs have begun to replace or remove into line
// with what is committed. No task may be in flight.
//
//	The entry lists the file   What follows
//	as it was                  the commit never came, so the backup is put back
//	with other content         the backup moves to previous/
//	no more                    the file moves to previous/, unless another URL shares it
func SettleReplacements(ctx context.Context, f *frontier.Frontier, keeper previous.Keeper) error {
	for {
		list, entries, err := f.Replacements(ctx)
		if err != nil || len(list) == 0 {
			return err
		}
		var undone, replaced, removed []string
		for i, r := range list {
			output, listed := outputAt(entries[i], r.Path)
			switch {
			case listed && output.Digest == r.Digest:
				undone = append(undone, r.Path)
			case listed:
				replaced = append(replaced, r.Path)
			default:
				shared, err := sharedWithOthers(ctx, f, entries[i], r.Path)
				if err != nil {
					return err
				}
				if shared {
					replaced = append(replaced, r.Path)
				} else {
					removed = append(removed, r.Path)
				}
			}
		}
		if err := keeper.Restore(ctx, undone); err != nil {
			return err
		}
		if err := keeper.Confirm(ctx, replaced); err != nil {
			return err
		}
		if err := keeper.Retire(ctx, removed); err != nil {
			return err
		}
		if err := f.EndReplacing(ctx, list); err != nil {
			return err
		}
	}
}

func outputAt(e *frontier.Entry, path string) (frontier.Output, bool) {
	if e == nil {
		return frontier.Output{}, false
	}
	files := e.Result.Files()
	i := slices.IndexFunc(files, func(output frontier.Output) bool { return output.Path == path })
	if i < 0 {
		return frontier.Output{}, false
	}
	return files[i], true
}

// sharedWithOthers reports whether the URL that e redirects to, or its alias, lists a file.
func sharedWithOthers(ctx context.Context, f *frontier.Frontier, e *frontier.Entry, path string) (bool, error) {
	if e == nil {
		return false, nil
	}
	for _, key := range []string{e.Key(), policy.IndexAlias(weburl.Trusted(e.URL))} {
		other, found, err := f.Find(ctx, key)
		if err != nil {
			return false, err
		}
		if !found {
			continue
		}
		_, own := outputAt(other.Entry, path)
		_, final := outputAt(other.Final, path)
		if own || final {
			return true, nil
		}
	}
	return false, nil
}

package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"example.com/crawl/storage/frontier"
)

// clearFolders makes sure that no file stands where a wish needs a folder, now or
// later. Where one does, the folder gets a suffix.
func (p *Placer) clearFolders(ctx context.Context, wishes []*Placement) error {
	for {
		usable, err := p.claimFolders(ctx, wishes)
		if err != nil {
			return err
		}
		moved := false
		for _, wish := range wishes {
			// The outermost one goes first: the folders below it change their names with it.
			blocked := ""
			for folder := path.Dir(wish.Name); folder != "."; folder = path.Dir(folder) {
				if !usable[folder] {
					blocked = folder
				}
			}
			if blocked != "" {
				parent, leaf := path.Split(blocked)
				wish.Name = parent + fit(leaf, tag(blocked)) + strings.TrimPrefix(wish.Name, blocked)
				moved = true
			}
		}
		if !moved {
			return nil
		}
	}
}

// claimFolders says for each folder above a wish whether it may be one.
func (p *Placer) claimFolders(ctx context.Context, wishes []*Placement) (map[string]bool, error) {
	usable := map[string]bool{}
	var unseen []string
	for _, wish := range wishes {
		for folder := path.Dir(wish.Name); folder != "."; folder = path.Dir(folder) {
			if _, seen := usable[folder]; seen {
				break
			}
			var cached bool
			if usable[folder], cached = p.folders.Get(folder); !cached {
				unseen = append(unseen, folder)
			}
		}
	}
	blocked := make([]bool, len(unseen))
	err := forEach(p.store, len(unseen), func(i int) error {
		info, err := p.store.Stat(ctx, unseen[i])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		blocked[i] = err == nil && !info.IsDir()
		return err
	})
	if err != nil {
		return nil, err
	}
	var unknown []string
	var claims []frontier.Claim
	for i, folder := range unseen {
		if !blocked[i] {
			unknown = append(unknown, folder)
			claims = append(claims, frontier.Claim{Name: fold(folder), Owner: folderOwner, Written: true})
		}
	}
	if len(claims) == 0 {
		return usable, nil
	}
	holders, err := p.names.Claim(ctx, claims)
	for i, holder := range holders {
		usable[unknown[i]] = holder.Owner == folderOwner
		p.folders.Add(unknown[i], holder.Owner == folderOwner)
	}
	return usable, err
}

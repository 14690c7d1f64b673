package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"example.com/crawl/storage/frontier"
)

// clearFolders makes sure that no file stands where a placement needs a folder, now or
// later. Where one does, the folder gets a suffix.
func (p *Placer) clearFolders(ctx context.Context, placements []*Placement) error {
	for {
		usable, err := p.claimFolders(ctx, placements)
		if err != nil {
			return err
		}
		moved := false
		for _, placement := range placements {
			// The outermost one goes first: the folders below it change their names with it.
			blocked := ""
			for folder := path.Dir(placement.Name); folder != "."; folder = path.Dir(folder) {
				if !usable[folder] {
					blocked = folder
				}
			}
			if blocked != "" {
				parent, leaf := path.Split(blocked)
				placement.Name = parent + fit(leaf, tag(blocked)) + strings.TrimPrefix(placement.Name, blocked)
				moved = true
			}
		}
		if !moved {
			return nil
		}
	}
}

// claimFolders says for each folder above a placement whether it may be one.
func (p *Placer) claimFolders(ctx context.Context, placements []*Placement) (map[string]bool, error) {
	usable := map[string]bool{}
	var unseen []string
	for _, placement := range placements {
		for folder := path.Dir(placement.Name); folder != "."; folder = path.Dir(folder) {
			if _, seen := usable[folder]; seen {
				break
			}
			var cached bool
			usable[folder], cached = p.folders.Get(folder)
			if !cached {
				unseen = append(unseen, folder)
			}
		}
	}
	blocked := make([]bool, len(unseen))
	err := ForEach(p.store, len(unseen), func(i int) error {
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

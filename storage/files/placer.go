package files

import (
	"context"
	"errors"
	"hash/fnv"
	"io/fs"
	"strconv"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/storage/frontier"
)

// Placement is a staged file with the name that it should have.
type Placement struct {
	File Staged
	// Name is a safe relative name. Place changes it to the name given.
	Name string
	// Owner is whose file it is, usually a URL. The same owner always gets the same name.
	Owner string
	// Alias is another owner whose file under Name may be shared if it is identical,
	// as those of / and /index.html usually are.
	Alias string
}

// Reservation returns the claim that keeps name for owner.
func Reservation(name, owner string) frontier.Claim {
	return frontier.Claim{Name: fold(name), Owner: ownerID(owner)}
}

// folderOwner is the owner of every folder, so that two URLs never clash over a folder that both need.
const folderOwner = 0

func ownerID(owner string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(owner))
	return int64(hash.Sum64() | 1)
}

// Placer gives staged files their names. It is safe for concurrent use.
type Placer struct {
	store Store
	names *frontier.Frontier

	mu      sync.Mutex
	folders *lru.Cache[string, bool] // whether a name may be a folder
}

// NewPlacer returns a placer that records in names who holds each name in store.
func NewPlacer(store Store, names *frontier.Frontier) *Placer {
	folders, _ := lru.New[string, bool](8192) // fails only for a size below one
	return &Placer{store: store, names: names, folders: folders}
}

// Place publishes each placement under its name, or under that name with a suffix from
// its owner's hash when another owner, a folder or a file that the job did not
// write has it. An identical file that is already in place is adopted.
//
// Names are recorded before files appear, so after a kill the job knows its own files.
func (p *Placer) Place(ctx context.Context, placements []*Placement) error {
	return p.PlaceOver(ctx, placements, func(context.Context, []string) error { return nil })
}

// BeforeReplace is given the names of files that are about to be replaced by other content.
type BeforeReplace func(ctx context.Context, names []string) error

// PlaceOver is Place that calls before, which must not use the placer, ahead of replacing any file.
func (p *Placer) PlaceOver(ctx context.Context, placements []*Placement, before BeforeReplace) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for round := 0; len(placements) > 0; round++ {
		if err := p.clearFolders(ctx, placements); err != nil {
			return err
		}
		refused, err := p.placeFree(ctx, placements, before)
		if err != nil {
			return err
		}
		placements = nil
		for _, placement := range refused {
			shared, err := p.sharesWithAlias(ctx, placement)
			if err != nil {
				return err
			}
			if !shared {
				placement.Name = withTag(placement.Name, placement.Owner+strconv.Itoa(round))
				placements = append(placements, placement)
			}
		}
	}
	return nil
}

// placeFree publishes the placements whose names are theirs, and returns the others.
func (p *Placer) placeFree(
	ctx context.Context, placements []*Placement, before BeforeReplace,
) (refused []*Placement, err error) {
	found := make([]occupant, len(placements))
	claims := make([]frontier.Claim, len(placements))
	free := make([]bool, len(placements))
	if local, ok := p.store.(*Folder); ok { // where most names are free, and can be looked up more quickly together
		free = absent(len(placements), func(i int) string { return local.Path(placements[i].Name) })
	}
	err = ForEach(p.store, len(placements), func(i int) (err error) {
		if !free[i] {
			found[i], err = p.occupant(ctx, placements[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, placement := range placements {
		claims[i] = Reservation(placement.Name, placement.Owner)
		claims[i].Written = found[i] == nothing || found[i] == sameFile
	}
	holders, err := p.names.Claim(ctx, claims)
	if err != nil {
		return nil, err
	}
	var replaced []string
	moves := make([]Move, 0, len(placements))
	for i, placement := range placements {
		switch {
		case holders[i].Owner != claims[i].Owner || !holders[i].Written || found[i] == notAFile:
			refused = append(refused, placement)
		case found[i] == sameFile:
			placement.File.Discard()
		default:
			moves = append(moves, Move{File: placement.File, Name: placement.Name})
			if found[i] == otherFile {
				replaced = append(replaced, placement.Name)
			}
		}
	}
	if err := before(ctx, replaced); err != nil {
		return nil, err
	}
	return refused, p.store.Publish(ctx, moves)
}

// sharesWithAlias reports whether the alias of a refused placement has put the same bytes under its name.
// If so, it discards the staged file.
func (p *Placer) sharesWithAlias(ctx context.Context, placement *Placement) (bool, error) {
	if placement.Alias == "" {
		return false, nil
	}
	if found, err := p.occupant(ctx, placement); err != nil || found != sameFile {
		return false, err
	}
	holders, err := p.names.Claim(ctx, []frontier.Claim{Reservation(placement.Name, placement.Owner)})
	if err != nil || holders[0].Owner != ownerID(placement.Alias) {
		return false, err
	}
	placement.File.Discard()
	return true, nil
}

// Remove deletes files that Place published.
func (p *Placer) Remove(ctx context.Context, names []string) error {
	folded := make([]string, len(names))
	err := ForEach(p.store, len(names), func(i int) error {
		folded[i] = fold(names[i])
		return p.store.Remove(ctx, names[i])
	})
	if err != nil {
		return err
	}
	return p.names.MarkDeleted(ctx, folded)
}

// occupant is what a placement finds under its name.
type occupant uint8

const (
	nothing occupant = iota
	sameFile
	otherFile
	notAFile
)

func (p *Placer) occupant(ctx context.Context, placement *Placement) (occupant, error) {
	info, err := p.store.Stat(ctx, placement.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nothing, nil
	case err != nil:
		return nothing, err
	case !info.Mode().IsRegular():
		return notAFile, nil
	case info.Size() != placement.File.Size:
		return otherFile, nil
	}
	path, release, err := p.store.Local(ctx, placement.Name)
	if err != nil {
		return otherFile, err
	}
	defer release()
	theirs, err := digest(path)
	if err != nil {
		return otherFile, err
	}
	if ours, err := digest(placement.File.Path); err != nil || ours != theirs {
		return otherFile, err
	}
	return sameFile, nil
}

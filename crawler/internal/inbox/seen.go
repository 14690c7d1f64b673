package inbox

import (
	"hash/maphash"
	"slices"

	"example.com/crawl/storage/frontier"
)

// Told is what the frontier has heard of one URL. The zero value is nothing.
type Told struct {
	reach frontier.Reach // no roles, if the URL was never wanted
	known bool
}

// Add notes one more way of finding the URL, and reports whether it says anything new.
// A link that does not want the URL fetched is news only if it is the first.
func (t *Told) Add(reach frontier.Reach, wanted bool) bool {
	before := *t
	t.known = true
	if wanted {
		t.reach = reach
		if before.reach.Roles != 0 {
			t.reach = before.reach.Widen(reach)
		}
	}
	return *t != before
}

// At most seenSets times seenWays URLs are remembered.
const seenSets, seenWays = 1 << 12, 8

// seen remembers recent links, so that one which many tasks find costs the frontier
// one look. A URL belongs to one set, which forgets what it met longest ago.
type seen struct {
	seed maphash.Seed
	sets *[seenSets][seenWays]slot // the latest first
}

type slot struct {
	hash uint64
	told Told
}

// adds reports whether a link may tell the frontier something new, and remembers it.
func (s *seen) adds(link *frontier.Link) bool {
	if s.sets == nil {
		s.seed, s.sets = maphash.MakeSeed(), new([seenSets][seenWays]slot)
	}
	met := slot{hash: maphash.String(s.seed, link.Key())}
	set := s.sets[met.hash%seenSets][:]
	way := slices.IndexFunc(set, func(known slot) bool { return known.hash == met.hash })
	if way >= 0 {
		met = set[way]
	} else {
		way = seenWays - 1
	}
	copy(set[1:], set[:way])
	set[0] = met
	return set[0].told.Add(link.Reach, link.State == frontier.Pending)
}

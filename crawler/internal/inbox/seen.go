package inbox

import (
	"hash/maphash"
	"slices"

	"example.com/crawl/storage/frontier"
)

// Sent sums up the links to one URL that have been sent to the frontier. The zero value stands for none.
type Sent struct {
	reach frontier.Reach // no roles, if the URL was never wanted
	known bool
}

// Add notes one more way of finding the URL, and reports whether it says anything new.
// A link that does not want the URL fetched counts as new only if it is the first.
func (t *Sent) Add(reach frontier.Reach, wanted bool) bool {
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

// seen is a set-associative cache of recent links. A link that many pages have is then written to the
// frontier only once. Each set drops its least recently used URL.
type seen struct {
	seed maphash.Seed
	sets *[seenSets][seenWays]slot // the latest first
}

type slot struct {
	hash uint64
	sent Sent
}

// add remembers a link, and reports whether it may change what the frontier has.
func (s *seen) add(link *frontier.Link) bool {
	if s.sets == nil {
		s.seed, s.sets = maphash.MakeSeed(), new([seenSets][seenWays]slot)
	}
	current := slot{hash: maphash.String(s.seed, link.Key())}
	set := s.sets[current.hash%seenSets][:]
	way := slices.IndexFunc(set, func(known slot) bool { return known.hash == current.hash })
	if way >= 0 {
		current = set[way]
	} else {
		way = seenWays - 1
	}
	copy(set[1:], set[:way])
	set[0] = current
	return set[0].sent.Add(link.Reach, link.State == frontier.Pending)
}

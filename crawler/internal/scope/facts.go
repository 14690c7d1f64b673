package scope

import (
	"hash/maphash"
	"math/bits"
)

// maxFacts is how many facts are remembered at least, in about 20 MB. At most it is twice that.
const maxFacts = 500_000

// factSet remembers facts, and forgets the oldest. A fact is the hash of something that a crawl has seen, such as a
// phrase on a path. Only hash is safe for concurrent use.
type factSet struct {
	seed          maphash.Seed
	recent, older map[uint64]struct{}
}

func newFactSet() factSet { return factSet{seed: maphash.MakeSeed(), recent: map[uint64]struct{}{}} }

func (s *factSet) hash(text string) uint64 { return maphash.String(s.seed, text) }

// combine mixes two hashes so that their order counts.
func combine(a, b uint64) uint64 { return (bits.RotateLeft64(a, 23) ^ b) * 0x9E3779B97F4A7C15 }

func (s *factSet) isNew(fact uint64) bool {
	_, recent := s.recent[fact]
	_, older := s.older[fact]
	return !recent && !older
}

// learn remembers facts and returns how many were new.
func (s *factSet) learn(facts ...uint64) (count int) {
	for _, fact := range facts {
		if s.isNew(fact) {
			count++
		}
		s.recent[fact] = struct{}{}
	}
	if len(s.recent) > maxFacts {
		s.older, s.recent = s.recent, map[uint64]struct{}{}
	}
	return count
}

package dedupe

import (
	"math/bits"

	"example.com/crawl/pipeline/images"
)

// A perceptual hash is cut into four bands. Two hashes that differ in at most seven bits differ in at most one bit of
// some band, so each picture is filed under each of its bands as it is and with each bit flipped.
const (
	bands    = 4
	bandBits = 16
	buckets  = bands << bandBits

	// This does not compile if similar pictures may differ in more bits than the bands allow for.
	_ = uint(2*bands - 1 - images.MaxHashDistance)
)

// index finds pictures by their content hash, or by a perceptual hash that is close to theirs.
type index struct {
	// removed marks the pictures that are no longer returned.
	removed   []bool
	byContent map[uint64][]int32

	looks []uint64
	// The pictures in bucket b are members[starts[b]:starts[b+1]]. Both are nil if none has a fingerprint.
	starts, members []int32

	found []int32
}

func newIndex(pictures []Picture) *index {
	x := &index{
		removed: make([]bool, len(pictures)), looks: make([]uint64, len(pictures)), byContent: map[uint64][]int32{},
	}
	var withLooks []int32
	for i := range pictures {
		h := pictures[i].hashes()
		x.byContent[h.content] = append(x.byContent[h.content], int32(i))
		x.looks[i] = h.looks
		if pictures[i].Fingerprint != nil {
			withLooks = append(withLooks, int32(i))
		}
	}
	if len(withLooks) > 0 {
		x.fillBuckets(withLooks)
	}
	return x
}

// fillBuckets is a counting sort.
func (x *index) fillBuckets(pictures []int32) {
	x.starts = make([]int32, buckets+1)
	for _, i := range pictures {
		for _, bucket := range bucketsOf(x.looks[i]) {
			x.starts[bucket]++
		}
	}
	for bucket := range buckets {
		x.starts[bucket+1] += x.starts[bucket]
	}
	x.members = make([]int32, x.starts[buckets])
	for _, i := range pictures {
		for _, bucket := range bucketsOf(x.looks[i]) {
			x.starts[bucket]--
			x.members[x.starts[bucket]] = i
		}
	}
}

func bucketOf(hash uint64, band int) int {
	return band<<bandBits | int(uint16(hash>>(band*bandBits)))
}

func bucketsOf(hash uint64) []int {
	all := make([]int, 0, bands*(1+bandBits))
	for band := range bands {
		own := bucketOf(hash, band)
		all = append(all, own)
		for bit := range bandBits {
			all = append(all, own^1<<bit)
		}
	}
	return all
}

// near returns the pictures that may be copies of the one with these hashes. The next call reuses the slice.
func (x *index) near(h hashes) []int32 {
	x.found = x.found[:0]
	for _, i := range x.byContent[h.content] {
		if !x.removed[i] {
			x.found = append(x.found, i)
		}
	}
	for band := 0; band < bands && x.starts != nil; band++ {
		bucket := bucketOf(h.looks, band)
		for _, i := range x.members[x.starts[bucket]:x.starts[bucket+1]] {
			difference := x.looks[i] ^ h.looks
			if bits.OnesCount64(difference) <= images.MaxHashDistance && !x.removed[i] && firstCloseBand(difference) == band {
				x.found = append(x.found, i)
			}
		}
	}
	return x.found
}

// firstCloseBand tells in which band a picture is found first, so that the later ones do not return it again.
func firstCloseBand(difference uint64) (band int) {
	for bits.OnesCount16(uint16(difference>>(band*bandBits))) > 1 {
		band++
	}
	return band
}

// Package dedupe finds the pictures of a dataset that are copies of earlier ones.
//
// It works on one shard at a time. The shard's pictures are indexed by their hashes, and the hashes of the pictures
// that earlier shards kept are streamed past that index. So memory holds one shard, only pictures with close hashes
// are compared, and the result depends on nothing but the order of the rows.
package dedupe

import (
	"encoding/binary"
	"hash/fnv"

	"example.com/crawl/pipeline/images"
)

// Picture is what a sample is compared by.
type Picture struct {
	// Row is the sample's place in the dataset.
	Row    int64
	SHA256 string
	// Fingerprint is nil unless similar pictures count as copies.
	Fingerprint *images.Fingerprint
}

func (p *Picture) isCopyOf(other *Picture) bool {
	return p.SHA256 == other.SHA256 ||
		p.Fingerprint != nil && other.Fingerprint != nil && p.Fingerprint.Similar(*other.Fingerprint)
}

// hashes stands for a picture in a summary.
type hashes struct {
	row            int64
	content, looks uint64
}

// hashesSize is the length of the stored form of hashes.
const hashesSize = 24

func (p *Picture) hashes() hashes {
	content := fnv.New64a()
	content.Write([]byte(p.SHA256))
	h := hashes{row: p.Row, content: content.Sum64()}
	if p.Fingerprint != nil {
		h.looks = p.Fingerprint.Hash()
	}
	return h
}

// Shard finds the copies among one shard's pictures. Call [Shard.Compare] for each earlier shard in order, then
// [Shard.Finish].
type Shard struct {
	pictures  []Picture
	index     *index
	originals map[int64]int64
}

// NewShard takes a shard's pictures in the order of their rows.
func NewShard(pictures []Picture) *Shard {
	return &Shard{pictures: pictures, index: newIndex(pictures), originals: map[int64]int64{}}
}

// Compare marks the copies of the pictures in summary, which Finish returned for an earlier shard. It calls load for
// the few of those that have a candidate here.
func (s *Shard) Compare(summary []byte, load func(row int64) (Picture, error)) error {
	order := binary.LittleEndian
	for ; len(summary) >= hashesSize; summary = summary[hashesSize:] {
		earlier := hashes{int64(order.Uint64(summary)), order.Uint64(summary[8:]), order.Uint64(summary[16:])}
		candidates := s.index.near(earlier)
		if len(candidates) == 0 {
			continue
		}
		original, err := load(earlier.row)
		if err != nil {
			return err
		}
		s.markCopies(&original, candidates)
	}
	return nil
}

// Finish compares the shard's pictures with each other. It returns the row of the original by the row of each copy,
// and a summary of the pictures that are kept.
func (s *Shard) Finish() (originals map[int64]int64, summary []byte) {
	for i := range s.pictures {
		if s.index.removed[i] {
			continue
		}
		s.index.removed[i] = true
		h := s.pictures[i].hashes()
		s.markCopies(&s.pictures[i], s.index.near(h))
		for _, value := range []uint64{uint64(h.row), h.content, h.looks} {
			summary = binary.LittleEndian.AppendUint64(summary, value)
		}
	}
	return s.originals, summary
}

func (s *Shard) markCopies(original *Picture, candidates []int32) {
	for _, i := range candidates {
		if picture := &s.pictures[i]; !s.index.removed[i] && picture.isCopyOf(original) {
			s.originals[picture.Row] = original.Row
			s.index.removed[i] = true
		}
	}
}

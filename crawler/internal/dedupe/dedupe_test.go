package dedupe

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/pipeline/images"
)

// randomPictures returns pictures of which a third repeat an earlier one, or its hash with up to nine bits flipped.
func randomPictures(n int) []Picture {
	dice := rand.New(rand.NewPCG(1, 2))
	pictures := make([]Picture, n)
	for i := range pictures {
		digest, hash := strconv.Itoa(i), dice.Uint64()
		if i > 0 && dice.IntN(3) == 0 {
			earlier := pictures[dice.IntN(i)]
			flips := dice.IntN(10)
			hash = earlier.Fingerprint.Hash()
			for range flips {
				hash ^= 1 << dice.IntN(64)
			}
			if flips == 0 {
				digest = earlier.SHA256
			}
		}
		pictures[i] = Picture{Row: int64(i), SHA256: digest, Fingerprint: new(images.Fingerprint)}
		binary.BigEndian.PutUint64(pictures[i].Fingerprint[:], hash)
	}
	return pictures
}

func findCopies(t testing.TB, pictures []Picture, shardSize int) map[int64]int64 {
	all := map[int64]int64{}
	var summaries [][]byte
	for chunk := range slices.Chunk(pictures, shardSize) {
		shard := NewShard(chunk)
		for _, summary := range summaries {
			if err := shard.Compare(summary, func(row int64) (Picture, error) { return pictures[row], nil }); err != nil {
				t.Fatal(err)
			}
		}
		originals, summary := shard.Finish()
		summaries = append(summaries, summary)
		maps.Copy(all, originals)
	}
	return all
}

func TestSameResultAsComparingAllPairs(t *testing.T) {
	pictures := randomPictures(400)
	for _, mode := range []string{"similar", "exact"} {
		want := map[int64]int64{}
		var kept []Picture
		for _, picture := range pictures {
			if i := slices.IndexFunc(kept, func(k Picture) bool { return picture.isCopyOf(&k) }); i >= 0 {
				want[picture.Row] = kept[i].Row
			} else {
				kept = append(kept, picture)
			}
		}
		if len(want) == 0 {
			t.Fatal("the pictures have no copies")
		}
		for _, shardSize := range []int{70, 400} {
			if diff := cmp.Diff(want, findCopies(t, pictures, shardSize)); diff != "" {
				t.Errorf("%s, in shards of %d: %s", mode, shardSize, diff)
			}
		}
		for i := range pictures {
			pictures[i].Fingerprint = nil
		}
	}
}

func BenchmarkMillion(b *testing.B) {
	pictures := randomPictures(1_000_000)
	for b.Loop() {
		findCopies(b, pictures, 10_000)
	}
}

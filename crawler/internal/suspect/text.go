package suspect

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"example.com/crawl/storage/frontier"
)

// How many of a page's words, and of its blocks, are kept to compare it with a later version.
const mostWords, mostBlocks = 32, 160

// text stands for what a reader sees of an answer, less the words that differ from one
// request to the next: those that quote its URL, times and IDs.
type text struct {
	// digest is the same for the same words in the same order. It is 0 if the text is unknown.
	digest uint64
	// The rest is of a page's content, which is all but its menus, side bars, header and footer.
	hasPassword bool
	// links counts its links and pictures. The stored form counts no further than 255.
	links int
	// words holds the lowest hashes of its distinct words, in order.
	words []uint16
	// blocks holds its longest blocks, in order.
	blocks []block
}

// block stands for a paragraph, a heading, a cell or the like. Longer blocks sort first.
type block uint32

func newBlock(hash uint64, words int) block {
	return block(math.MaxUint8-min(words, math.MaxUint8))<<16 | block(uint16(hash>>32))
}

func (b block) words() int { return math.MaxUint8 - int(b>>16) }

// addLowest adds a value to a sorted set, which keeps only its lowest.
func addLowest[T cmp.Ordered](set []T, value T, most int) []T {
	if len(set) == most && value >= set[most-1] {
		return set
	}
	i, found := slices.BinarySearch(set, value)
	if found {
		return set
	}
	return slices.Insert(set[:min(len(set), most-1)], i, value)
}

// textOfFile returns the text of an answer that is no page.
func textOfFile(c *frontier.Copy) text {
	// A copy whose file has gone missing is known only by its size.
	return text{digest: xxhash.Sum64String(cmp.Or(c.SHA256, strconv.FormatInt(c.Bytes, 10))) | 1}
}

// textOfMarkdown returns the text of a page's Markdown, less its front matter and the targets of its links.
func textOfMarkdown(markdown []byte) text {
	_, rest, _ := bytes.Cut(markdown, []byte("\n---\n"))
	digest := xxhash.New()
	for len(rest) > 0 {
		words, link, _ := bytes.Cut(rest, []byte("]("))
		_, _ = digest.Write(words) // it cannot fail
		_, rest, _ = bytes.Cut(link, []byte(")"))
	}
	return text{digest: digest.Sum64() | 1}
}

// The stored form begins with the digest and three single bytes. The words and the blocks follow.
const (
	atPassword = 8 + iota
	atLinks
	atWordCount
	storedHeader

	storedWord, storedBlock = 2, 3
)

// String returns the stored form.
func (t text) String() string {
	stored := binary.LittleEndian.AppendUint64(nil, t.digest)
	stored = append(stored, 0, byte(min(t.links, math.MaxUint8)), byte(len(t.words)))
	if t.hasPassword {
		stored[atPassword] = 1
	}
	for _, hash := range t.words {
		stored = binary.LittleEndian.AppendUint16(stored, hash)
	}
	for _, b := range t.blocks {
		stored = append(stored, byte(b), byte(b>>8), byte(b>>16))
	}
	return base64.RawStdEncoding.EncodeToString(stored)
}

// parseText reads the stored form. Anything else is an unknown text.
func parseText(stored string) (t text) {
	data, _ := base64.RawStdEncoding.DecodeString(stored)
	if len(data) < storedHeader {
		return t
	}
	t.digest, t.hasPassword, t.links = binary.LittleEndian.Uint64(data), data[atPassword] == 1, int(data[atLinks])
	words, rest := int(data[atWordCount]), data[storedHeader:]
	for ; len(t.words) < words && len(rest) >= storedWord; rest = rest[storedWord:] {
		t.words = append(t.words, binary.LittleEndian.Uint16(rest))
	}
	for ; len(rest) >= storedBlock; rest = rest[storedBlock:] {
		t.blocks = append(t.blocks, block(rest[0])|block(rest[1])<<8|block(rest[2])<<16)
	}
	return t
}

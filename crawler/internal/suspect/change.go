package suspect

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// change is how a URL's answer differs from its copy, in the terms by which answers are compared with each other.
type change struct {
	// before and now are the digests of the two texts.
	before, now uint64
	// landing is where the URL now redirects to, if it does.
	landing string
	// doubtful is set if the URL now redirects, or has much less to say.
	doubtful bool
	// edit is nil unless the answer is a page that may be a notice.
	edit *edit
}

func (c *change) sameAnswer(other *change) bool {
	return c.landing == other.landing && c.now == other.now
}

// key returns the stored form of the answer.
func (c *change) key() string { return strconv.FormatUint(c.now^xxhash.Sum64String(c.landing), 36) }

// alike reports whether two URLs that differed now answer the same way. A redesign can make
// pages much alike too, but each keeps what it said.
func (c *change) alike(other *change) bool {
	switch {
	case c.before == other.before:
		return false
	case c.sameAnswer(other):
		return true
	case c.edit == nil || other.edit == nil:
		return false
	}
	return c.edit.addsSame(other.edit) && c.edit.lostOwnText(other.edit) && other.edit.lostOwnText(c.edit)
}

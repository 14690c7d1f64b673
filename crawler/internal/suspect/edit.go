package suspect

import (
	"slices"
	"strings"
)

// edit is what a page has lost and gained since its earlier version. The blocks that stay
// are in neither, so a notice looks the same with a site's template round it as without.
type edit struct {
	before                text
	keptWords, keptBlocks []bool // one for each of before's
	// gained counts the words of the new blocks, and added is an excerpt of them.
	gained int
	added  []byte
	// addedWords caches the distinct words of added, in order.
	addedWords []string
}

func newEdit(before text) *edit {
	return &edit{before: before, keptWords: make([]bool, len(before.words)), keptBlocks: make([]bool, len(before.blocks))}
}

func (e *edit) seeWord(hash uint16) {
	if i, found := slices.BinarySearch(e.before.words, hash); found {
		e.keptWords[i] = true
	}
}

func (e *edit) seeBlock(b block, prose []byte) {
	i, found := slices.BinarySearch(e.before.blocks, b)
	if found {
		e.keptBlocks[i] = true
		return
	}
	if i < mostBlocks { // else it is too short to have been recorded
		e.gained += b.words()
	}
	if len(e.added) < excerptLength {
		e.added = append(e.added, prose...)
	}
}

// count returns how many words were lost and kept, of the blocks that are not among those left out.
func (e *edit) count(leftOut []block) (lost, kept int) {
	for i, b := range e.before.blocks {
		if _, found := slices.BinarySearch(leftOut, b); found {
			continue
		}
		if e.keptBlocks[i] {
			kept += b.words()
		} else {
			lost += b.words()
		}
	}
	return lost, kept
}

func countFalse(flags []bool) (n int) {
	for _, flag := range flags {
		if !flag {
			n++
		}
	}
	return n
}

// mayBeNotice reports whether a short text has taken the place of a longer one, or of one in other words.
func (e *edit) mayBeNotice() bool {
	if e == nil {
		return false
	}
	lost, _ := e.count(nil)
	inOtherWords := 2*countFalse(e.keptWords) > len(e.keptWords)
	return lost > 0 && e.gained <= 2*noticeWords && (lost >= 2*e.gained || inOtherWords)
}

// replacesContent reports whether a short text has replaced the main content, and not only a banner or a line on what
// is in stock.
func (e *edit) replacesContent() bool {
	if !e.mayBeNotice() {
		return false
	}
	lost, kept := e.count(nil)
	// What is kept may be a template whose menus are not marked as such.
	return lost > 2*kept || lost >= noticeWords/2 && 4*lost >= kept
}

// lostOwnText reports whether a page has next to nothing left of what set it apart from another.
func (e *edit) lostOwnText(other *edit) bool {
	const titleWords = 40    // enough for a title that is repeated in a heading and in breadcrumbs
	const sentenceWords = 16 // less is a detail, such as when a product ships
	lost, kept := e.count(other.before.blocks)
	return lost >= sentenceWords && lost > kept && kept <= titleWords
}

// addsSame reports whether two pages have gained nearly the same words, or none.
func (e *edit) addsSame(other *edit) bool {
	if e.gained > 2*other.gained+pictureWords || other.gained > 2*e.gained+pictureWords {
		return false
	}
	mine, theirs := e.distinctWords(), other.distinctWords()
	if len(mine)+len(theirs) == 0 {
		return e.gained+other.gained == 0 // else they have gained links or pictures
	}
	both := 0
	for _, word := range mine {
		if _, found := slices.BinarySearch(theirs, word); found {
			both++
		}
	}
	const nearlyAll = 0.7
	return float64(both) >= nearlyAll*float64(len(mine)+len(theirs)-both)
}

func (e *edit) distinctWords() []string {
	if e.addedWords == nil {
		e.addedWords = slices.Compact(slices.Sorted(strings.FieldsSeq(string(e.added))))
	}
	return e.addedWords
}

package scope

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math/bits"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"example.com/crawl/fetch/weburl"
)

// TrapVariant is the reason for a link that [Variants.Judge] cuts.
const TrapVariant = "trap: other queries on this path brought nothing new"

const (
	// freshPhrases is how many phrases must be new for a page's text to count as new. Fewer may be a count of
	// results, a time or a token.
	freshPhrases = 8
	// maxFacts is how many facts are remembered at least, in about 20 MB. At most it is twice that.
	maxFacts = 500_000
)

// Variants finds the links that only sort and filter what a crawl has seen. A variant of a path is that path with
// some query. For each path, Variants remembers the phrases on its variants, where they link to, and the parameter
// values that links to it have had. It is safe for concurrent use.
//
// Its memory lasts for one run. Forgetting can only make a crawl follow more.
type Variants struct {
	seed maphash.Seed

	mu            sync.Mutex
	recent, older map[uint64]struct{}
}

// NewVariants returns a Variants that has seen nothing.
func NewVariants() *Variants {
	return &Variants{seed: maphash.MakeSeed(), recent: map[uint64]struct{}{}}
}

// Judge takes note of a page, given its runs of text and its distinct links to pages. It returns those of the
// links that are not worth following. A link is always worth it if it has at most one parameter, or a value that
// is new for its path, as the next ?page= does. Any other is only a new mix of known values. That is followed
// from a page with something new on it, unless it sorts that page again.
func (v *Variants) Judge(page weburl.URL, text iter.Seq[[]byte], links []weburl.URL) (cut map[weburl.URL]bool) {
	path := v.hash(page.WithoutQuery().String())
	own := parseQuery(page)
	phrases := v.phrases(path, text, own)
	targets := make([]uint64, len(links))
	values := make([][]uint64, len(links))
	for i, link := range links {
		targets[i] = combine(path+1, v.hash(link.WithoutQuery().String()))
		values[i] = v.values(link, page)
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	if v.learn([]uint64{v.hash(page.String())}) == 0 {
		return nil // it is being read again, and would repeat itself
	}
	v.learn(v.values(page, weburl.URL{}))
	newPhrases := v.learn(phrases)
	isFresh := v.learn(targets) > 0 || newPhrases >= freshPhrases
	hasNewValue := make([]bool, len(links))
	for i, link := range links {
		hasNewValue[i] = slices.ContainsFunc(values[i], v.isNew)
		if hasNewValue[i] && link.WithoutQuery() != page.WithoutQuery() {
			isFresh = true // a list of ?id= links to another path
		}
	}
	cut = map[weburl.URL]bool{}
	for i, link := range links {
		v.learn(values[i])
		hasOneValue := len(values[i]) == 1 && !strings.Contains(link.Query(), "&")
		if link.Query() == "" || hasOneValue || hasNewValue[i] || page.Query() == "" {
			continue
		}
		switch change := compare(page, own, link); {
		case change == turnsPage && newPhrases > 0, change != sorts && isFresh:
		default:
			cut[link] = true
		}
	}
	return cut
}

func (v *Variants) hash(s string) uint64 { return maphash.String(v.seed, s) }

// combine mixes two hashes so that their order counts.
func combine(a, b uint64) uint64 { return (bits.RotateLeft64(a, 23) ^ b) * 0x9E3779B97F4A7C15 }

// phrases returns a fact for each pair of neighbouring words in a run of text. Words that only repeat the page's own
// sort order or filters are left out.
func (v *Variants) phrases(path uint64, text iter.Seq[[]byte], own url.Values) (facts []uint64) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	echoes := map[string]bool{}
	for name, values := range own {
		for word := range strings.FieldsFuncSeq(name+" "+strings.Join(values, " "), isSeparator) {
			echoes[word] = !isNumber(word)
		}
	}
	for run := range text {
		var previous uint64
		for word := range bytes.FieldsFuncSeq(run, isSeparator) {
			if !echoes[string(word)] && len(facts) < maxFacts/10 {
				hash := maphash.Bytes(v.seed, word)
				facts = append(facts, combine(combine(path, previous), hash))
				previous = hash
			}
		}
	}
	return facts
}

// values returns a fact for each parameter of a link, except one that holds the way back to the page.
func (v *Variants) values(link, page weburl.URL) (facts []uint64) {
	if link.Query() == "" {
		return nil
	}
	path := v.hash(link.WithoutQuery().String())
	for param := range strings.SplitSeq(link.Query(), "&") {
		leadsBack := page.Query() != "" && strings.Contains(weburl.Unescape(param), weburl.Unescape(page.Path())+"?")
		if !leadsBack {
			facts = append(facts, combine(path+2, v.hash(param)))
		}
	}
	return facts
}

func (v *Variants) isNew(fact uint64) bool {
	_, recent := v.recent[fact]
	_, older := v.older[fact]
	return !recent && !older
}

// learn remembers facts and returns how many were new.
func (v *Variants) learn(facts []uint64) (count int) {
	for _, fact := range facts {
		if v.isNew(fact) {
			count++
		}
		v.recent[fact] = struct{}{}
	}
	if len(v.recent) > maxFacts {
		v.older, v.recent = v.recent, map[uint64]struct{}{}
	}
	return count
}

// change is how a link's query differs from that of its page.
type change uint8

const (
	differs   change = iota // in some other way than those below
	turnsPage               // it goes to another page of the same list
	sorts                   // it shows the same list in another order or style
)

func compare(page weburl.URL, own url.Values, link weburl.URL) change {
	if link.WithoutQuery() != page.WithoutQuery() {
		return differs
	}
	theirs := parseQuery(link)
	var changed []string
	for name := range theirs {
		if !slices.Equal(own[name], theirs[name]) {
			changed = append(changed, name)
		}
	}
	isSortOrPage := func(name string) bool { return isSortParam(name) || isPageParam(name) }
	switch {
	case len(changed) == 1 && (isPageParam(changed[0]) || isStep(own.Get(changed[0]), theirs.Get(changed[0]))):
		return turnsPage
	case slices.ContainsFunc(changed, isSortParam) && len(slices.DeleteFunc(changed, isSortOrPage)) == 0:
		return sorts
	}
	return differs
}

func parseQuery(u weburl.URL) url.Values {
	values, _ := url.ParseQuery(u.Query()) // it keeps all the parameters that are well formed
	return values
}

// isStep reports whether two values are neighbouring numbers, such as two months of an archive.
func isStep(from, to string) bool {
	a, errA := strconv.Atoi(from)
	b, errB := strconv.Atoi(to)
	return errA == nil && errB == nil && a > 0 && b > 0 && (b == a+1 || b == a-1)
}

func isPageParam(name string) bool {
	switch strings.Join(words(name), "") {
	case "page", "p", "pg", "paged", "pagenum", "pagenumber", "pageno", "offset", "start", "skip", "from", "cursor",
		"after", "before":
		return true
	}
	return false
}

func isSortParam(name string) bool {
	switch strings.Join(words(name), "") {
	case "sort", "sortby", "sortorder", "sortdir", "order", "orderby", "direction", "layout", "display":
		return true
	}
	return false
}

package scope

import (
	"bytes"
	"hash/maphash"
	"iter"
	"net/url"
	"slices"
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
	// maxEmptyPages is how many pages of a list in a row may have no links of their own and hardly any new text.
	maxEmptyPages = 100
	// maxLists is how many lists are remembered.
	maxLists = 100_000
)

// Variants finds the links that only sort and filter what a crawl has seen. A variant of a path is that path with
// some query. For each path, Variants remembers the phrases on its variants, where they link to, and the parameter
// values that links to it have had. It is safe for concurrent use.
//
// Its memory lasts for one run. Forgetting can only make a crawl follow more.
type Variants struct {
	mu sync.Mutex
	factSet
	lists map[uint64]pagedList
}

// pagedList is what is known of the variants that differ only in their page number.
type pagedList struct {
	// wasFresh is set once one of its pages had something new.
	wasFresh bool
	// emptyPages counts the latest of its pages that were empty.
	emptyPages int
}

// NewVariants returns a Variants that has seen nothing.
func NewVariants() *Variants {
	return &Variants{factSet: newFactSet(), lists: map[uint64]pagedList{}}
}

// Judge takes note of a page, given its runs of text and the distinct pages and pictures that it refers to. It returns
// those of the links that are not worth following.
//
// A link is worth following if it has one parameter at most, has a value that is new for its path, leads to another
// path, or goes from an index down to its entries. Any other is a new mix of known values. That is followed only from
// a page with something new on it, and not if it sorts that page again. A list that has had something new, or has only
// one filter, is paged to its end, which for an endless list is [maxEmptyPages].
func (v *Variants) Judge(page weburl.URL, text iter.Seq[[]byte], links []weburl.URL) (cut map[weburl.URL]bool) {
	own := parseQuery(page)
	phrases := v.phrases(v.hash(page.WithoutQuery().String()), text, own)
	ownValues := v.values(page, weburl.URL{})
	values := make([][]uint64, len(links))
	for i, link := range links {
		values[i] = v.values(link, page)
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	if v.learn(v.hash(page.String())) == 0 {
		return nil // it is being read again, and would repeat itself
	}
	v.learn(ownValues...)
	newPhrases := v.learn(phrases...)
	newLinks, newMix := v.learnTargets(page, links, values)
	isFresh := newLinks || newPhrases >= freshPhrases
	list := v.noteListPage(withoutPaging(page, own), isFresh, !isFresh && !newMix)

	cut = map[weburl.URL]bool{}
	for i, link := range links {
		if link.Query() == "" {
			continue
		}
		change, added := compare(page, own, link)
		paramCount := strings.Count(link.Query(), "&") + 1
		leadsBack := len(values[i]) < paramCount
		follow := page.Query() == "" || paramCount == 1 && !leadsBack || slices.ContainsFunc(values[i], v.isNew)
		switch change {
		case leaves:
			follow = follow || isFresh || !leadsBack
		case turnsPage:
			follow = follow || list.wasFresh || newPhrases > 0 || hasOneFilter(own)
			follow = follow && list.emptyPages < maxEmptyPages
		case steps:
			follow = follow || isFresh || newPhrases > 0
		case narrows:
			isFilter := v.noteOffer(page, ownValues, added)
			follow = follow || isFresh || !isFilter && !leadsBack
		case differs:
			follow = follow || isFresh
		case sorts:
		}
		if !follow {
			cut[link] = true
		}
	}
	v.learn(slices.Concat(values...)...)
	return cut
}

// noteOffer takes note that a page offers to add a parameter to its own. It reports whether that is a filter: one that
// is also offered without the page's parameters, or without one of them. Otherwise it is a level below them, as
// chapter is below book.
func (v *Variants) noteOffer(page weburl.URL, ownValues []uint64, name string) (isFilter bool) {
	alone := combine(v.hash(page.WithoutQuery().String())+3, v.hash(name))
	here := alone
	for _, value := range ownValues {
		here += value
	}
	v.learn(here)
	return !v.isNew(alone) || slices.ContainsFunc(ownValues, func(value uint64) bool { return !v.isNew(here - value) })
}

// learnTargets takes note of a page's links to other paths. It reports whether any is new for the page's own path, and
// whether no variant has had just these links before.
func (v *Variants) learnTargets(page weburl.URL, links []weburl.URL, values [][]uint64) (newLinks, newMix bool) {
	path := v.hash(page.WithoutQuery().String())
	mix := path
	for i, link := range links {
		if link.WithoutQuery() == page.WithoutQuery() {
			continue
		}
		target := combine(path+1, v.hash(link.WithoutQuery().String()))
		if v.learn(target) > 0 || slices.ContainsFunc(values[i], v.isNew) {
			newLinks = true
		}
		mix += target
		for _, value := range values[i] {
			mix += value
		}
	}
	return newLinks, v.learn(mix) > 0
}

func (v *Variants) noteListPage(name string, isFresh, isEmpty bool) pagedList {
	key := v.hash(name)
	list := v.lists[key]
	list.wasFresh = list.wasFresh || isFresh
	list.emptyPages++
	if !isEmpty {
		list.emptyPages = 0
	}
	if len(v.lists) >= maxLists {
		clear(v.lists)
	}
	v.lists[key] = list
	return list
}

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

package css

import (
	"iter"
	"slices"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// test is one simple selector, such as ".price".
type test func(n, scope *html.Node) bool

// step is the tests of one element, and the combinator that leads to it.
type step struct {
	combinator byte // ' ', '>', '+' or '~'
	tests      []test
}

// chain is one selector, such as "ul > li.new".
type chain []step

// list is the selectors between commas.
type list []chain

func (s step) matches(n, scope *html.Node) bool {
	return n.Type == html.ElementNode && !slices.ContainsFunc(s.tests, func(t test) bool { return !t(n, scope) })
}

func (l list) matches(n, scope *html.Node) bool {
	return slices.ContainsFunc(l, func(c chain) bool { return c.endsAt(n, scope) })
}

// foundFrom is :has().
func (l list) foundFrom(n, scope *html.Node) bool {
	return slices.ContainsFunc(l, func(c chain) bool { return c.startsFrom(n, scope) })
}

// endsAt matches the chain from right to left.
func (c chain) endsAt(n, scope *html.Node) bool {
	last, before := c[len(c)-1], c[:len(c)-1]
	if !last.matches(n, scope) {
		return false
	}
	if len(before) == 0 && last.combinator == ' ' {
		return true
	}
	next := dom.PrevSiblingElement
	if last.combinator == ' ' || last.combinator == '>' {
		next = func(n *html.Node) *html.Node { return n.Parent }
	}
	for other := range walk(n, next, last.combinator) {
		if len(before) == 0 && other == scope || len(before) > 0 && before.endsAt(other, scope) {
			return true
		}
	}
	return false
}

// startsFrom matches the chain from left to right, with its first combinator leading away from n.
func (c chain) startsFrom(n, scope *html.Node) bool {
	var candidates iter.Seq[*html.Node]
	switch c[0].combinator {
	case ' ':
		candidates = n.Descendants()
	case '>':
		candidates = n.ChildNodes()
	default:
		candidates = walk(n, dom.NextSiblingElement, c[0].combinator)
	}
	for other := range candidates {
		if c[0].matches(other, scope) && (len(c) == 1 || c[1:].startsFrom(other, scope)) {
			return true
		}
	}
	return false
}

// nth is :nth-child(an+b of l).
func (l list) nth(a, b int, fromEnd bool) test {
	next := dom.PrevSiblingElement
	if fromEnd {
		next = dom.NextSiblingElement
	}
	return func(n, scope *html.Node) bool {
		if !l.matches(n, scope) {
			return false
		}
		position := 1
		for sibling := range walk(n, next, '~') {
			if l.matches(sibling, scope) {
				position++
			}
		}
		if a == 0 {
			return position == b
		}
		return (position-b)%a == 0 && (position-b)/a >= 0
	}
}

// walk yields the nodes that next leads to from n. The combinators '>' and '+' reach only the first.
func walk(n *html.Node, next func(*html.Node) *html.Node, combinator byte) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for other := next(n); other != nil; other = next(other) {
			if !yield(other) || combinator == '>' || combinator == '+' {
				return
			}
		}
	}
}

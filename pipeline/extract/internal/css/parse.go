// Package css adds to cascadia the standard selectors that it refuses: :has() with a combinator, :is(), :where(),
// :scope, a leading combinator, :nth-child(… of …), :any-link, :required and :optional.
//
// It takes a selector apart at its commas, combinators and those pseudo-classes, and leaves each piece to cascadia.
package css

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// maxNesting bounds the parentheses inside parentheses.
const maxNesting = 16

// Selector is a compiled list of selectors.
type Selector struct {
	plain cascadia.Selector // set if cascadia can do it all
	list  list
}

// Compile parses a list of selectors.
func Compile(source string) (Selector, error) {
	plain, err := cascadia.Compile(source)
	// cascadia lets the "a" of ":has(a b)" match outside the element.
	if err == nil && !strings.Contains(strings.ToLower(source), ":has(") {
		return Selector{plain: plain}, nil
	}
	parsed, err := parseList(source, 0)
	return Selector{list: parsed}, err
}

// Within returns the matcher for a search inside scope, which is what :scope and a leading combinator refer to.
func (s Selector) Within(scope *html.Node) cascadia.Selector {
	if s.plain != nil {
		return s.plain
	}
	if scope.Type == html.DocumentNode {
		for child := range scope.ChildNodes() {
			if child.Type == html.ElementNode {
				scope = child
				break
			}
		}
	}
	return func(n *html.Node) bool { return s.list.matches(n, scope) }
}

// tokenEnd returns the index after the character, escape, string or bracketed group that starts at i.
// It returns more than len(s) if a string or group is not closed.
func tokenEnd(s string, i int) int {
	var closers []byte
	for ; i < len(s); i++ {
		c, last := s[i], len(closers)-1
		switch {
		case c == '\\':
			i = escapeEnd(s, i) - 1
		case last >= 0 && c == closers[last]:
			closers = closers[:last]
		case last >= 0 && (closers[last] == '"' || closers[last] == '\''):
		case c == '"' || c == '\'':
			closers = append(closers, c)
		case c == '(':
			closers = append(closers, ')')
		case c == '[':
			closers = append(closers, ']')
		}
		if len(closers) == 0 {
			return i + 1
		}
	}
	return len(s) + 1
}

// escapeEnd returns the index after the escape at i. One written in hexadecimal takes a following space with it.
func escapeEnd(s string, i int) int {
	rest := s[i+1:]
	digits := min(6, len(rest)-len(strings.TrimLeft(rest, "0123456789abcdefABCDEF")))
	if digits == 0 || strings.HasPrefix(rest[digits:], " ") {
		digits++
	}
	return i + 1 + digits
}

// cutBefore splits s before the first of the characters in stops that stands outside strings and brackets.
func cutBefore(s string, from int, stops string) (before, rest string) {
	i := from
	for i < len(s) && strings.IndexByte(stops, s[i]) < 0 {
		i = tokenEnd(s, i)
	}
	i = min(i, len(s))
	return s[:i], s[i:]
}

func parseList(source string, nesting int) (list, error) {
	if nesting > maxNesting {
		return nil, errors.New("its parentheses nest too deeply")
	}
	var parsed list
	for {
		one, rest := cutBefore(source, 0, ",")
		steps, err := parseChain(one, nesting)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, steps)
		if rest == "" {
			return parsed, nil
		}
		source = rest[len(","):]
	}
}

const spaces = " \t\r\n\f"

func parseChain(source string, nesting int) (chain, error) {
	var steps chain
	for rest := strings.TrimLeft(source, spaces); rest != "" || steps == nil; rest = strings.TrimLeft(rest, spaces) {
		next := step{combinator: ' '}
		if strings.IndexAny(rest, ">+~") == 0 {
			next.combinator, rest = rest[0], strings.TrimLeft(rest[1:], spaces)
		}
		var compound string
		compound, rest = cutBefore(rest, 0, ">+~"+spaces)
		if compound == "" {
			return nil, errors.New("a selector is missing")
		}
		for compound != "" {
			var piece string
			piece, compound = cutBefore(compound, tokenEnd(compound, 0), ":.#[")
			test, err := parsePiece(piece, nesting)
			if err != nil {
				return nil, err
			}
			next.tests = append(next.tests, test)
		}
		steps = append(steps, next)
	}
	return steps, nil
}

// parsePiece reads one simple selector.
func parsePiece(piece string, nesting int) (test, error) {
	name, argument, _ := strings.Cut(piece, "(")
	argument, closed := strings.CutSuffix(argument, ")")
	name = strings.ToLower(name)
	switch {
	case name == ":scope":
		return func(n, scope *html.Node) bool { return n == scope }, nil
	case name == ":any-link":
		piece = ":link"
	case name == ":required":
		piece = "input[required], select[required], textarea[required]"
	case name == ":optional":
		piece = "input:not([required]), select:not([required]), textarea:not([required])"
	case !closed:
	case name == ":is" || name == ":where":
		inner, err := parseList(argument, nesting+1)
		return inner.matches, err
	case name == ":not":
		inner, err := parseList(argument, nesting+1)
		return func(n, scope *html.Node) bool { return !inner.matches(n, scope) }, err
	case name == ":has":
		inner, err := parseList(argument, nesting+1)
		return inner.foundFrom, err
	case (name == ":nth-child" || name == ":nth-last-child") && strings.Contains(argument, " of "):
		formula, of, _ := strings.Cut(argument, " of ")
		inner, errList := parseList(of, nesting+1)
		every, first, errFormula := parseFormula(formula)
		return inner.nth(every, first, name == ":nth-last-child"), errors.Join(errList, errFormula)
	}
	simple, err := cascadia.Compile(piece)
	return func(n, _ *html.Node) bool { return simple(n) }, err
}

// parseFormula reads the "An+B" of :nth-child.
func parseFormula(formula string) (a, b int, err error) {
	formula = strings.NewReplacer(" ", "", "odd", "2n+1", "even", "2n").Replace(strings.ToLower(formula))
	parts := regexp.MustCompile(`^(?:([+-]?)(\d*)(n))?([+-]?\d+)?$`).FindStringSubmatch(formula)
	if parts == nil || formula == "" {
		return 0, 0, errors.New("expected a position such as 2, odd or 3n+1")
	}
	if parts[3] != "" {
		if parts[2] == "" {
			parts[2] = "1"
		}
		a, _ = strconv.Atoi(parts[1] + parts[2]) // the pattern admits only digits
	}
	b, _ = strconv.Atoi(parts[4]) // 0 if it is absent
	return a, b, nil
}

package extract

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"example.com/crawl/pipeline/extract/internal/css"
)

// selector is compiled CSS or XPath, safe for concurrent use.
type selector struct {
	css *css.Selector
	// exprs holds copies of an *xpath.Expr, which changes as it is evaluated.
	exprs sync.Pool
}

// isXPath tells XPath from CSS by a start that no CSS selector has.
func isXPath(source string) bool {
	source = strings.TrimSpace(source)
	return source == "." || strings.HasPrefix(source, "(") || strings.HasPrefix(source, "@") ||
		strings.HasPrefix(strings.TrimLeft(source, "."), "/")
}

// endsInValue reports whether the last step of an XPath selects an attribute or a text.
func endsInValue(source string) bool {
	return source != "" && regexp.MustCompile(`(^|/)(@[\w:.-]+|text\(\))\s*$`).MatchString(source)
}

func compileSelector(source string) (*selector, error) {
	if isXPath(source) {
		return compileXPath(source)
	}
	return compileCSS(source)
}

func compileCSS(source string) (*selector, error) {
	compiled, err := css.Compile(source)
	switch {
	case err == nil:
		return &selector{css: &compiled}, nil
	case strings.Contains(source, "::"):
		return nil, fmt.Errorf("%q is not a CSS selector: leave out ::text, and write ::attr(NAME) as attr: NAME", source)
	}
	return nil, fmt.Errorf("%q is not a CSS selector: %w", source, err)
}

func compileXPath(source string) (*selector, error) {
	if _, err := xpath.Compile(source); err != nil {
		return nil, fmt.Errorf("%q is not XPath: %w", source, err)
	}
	return &selector{exprs: sync.Pool{New: func() any { return xpath.MustCompile(source) }}}, nil
}

// find returns the matches inside from, which is one node.
func (s *selector) find(from *goquery.Selection) *goquery.Selection {
	if s.css != nil {
		return from.FindMatcher(s.css.Within(from.Get(0)))
	}
	matches := from.Slice(0, 0)
	matches.Nodes = s.evaluate(from.Get(0))
	return matches
}

// first returns the first match of a CSS selector inside from, without searching the rest.
func (s *selector) first(from *goquery.Selection) *goquery.Selection {
	scope := from.Get(0)
	first := from.Slice(0, 0)
	if n := cascadia.Query(scope, s.css.Within(scope)); n != nil {
		first.Nodes = []*html.Node{n}
	}
	return first
}

// evaluate runs the XPath at n. A result that is no node of the tree, such as an attribute or a count, comes as a node
// without a parent: a text node, or a raw node for a number.
func (s *selector) evaluate(n *html.Node) []*html.Node {
	expr := s.exprs.Get().(*xpath.Expr)
	defer s.exprs.Put(expr)
	var nodes []*html.Node
	switch result := expr.Evaluate(navigator{htmlquery.CreateXPathNavigator(n)}).(type) {
	case *xpath.NodeIterator:
		for result.MoveNext() {
			if at := result.Current().(navigator); at.NodeType() == xpath.AttributeNode {
				nodes = append(nodes, &html.Node{Type: html.TextNode, Data: at.Value()})
			} else {
				nodes = append(nodes, at.Current())
			}
		}
	case float64:
		nodes = append(nodes, &html.Node{Type: html.RawNode, Data: strconv.FormatFloat(result, 'f', -1, 64)})
	default:
		nodes = append(nodes, &html.Node{Type: html.TextNode, Data: fmt.Sprint(result)})
	}
	return nodes
}

// navigator is htmlquery's, with two changes. It starts an absolute path at the document, as XPath requires, not at
// the context node. And it knows the names in a tree that was made from XML.
type navigator struct{ *htmlquery.NodeNavigator }

func (n navigator) MoveToRoot() {
	for moved := true; moved; {
		moved = n.MoveToParent()
	}
}

func (n navigator) Copy() xpath.NodeNavigator {
	clone := *n.NodeNavigator
	return navigator{&clone}
}

func (n navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(navigator)
	return ok && n.NodeNavigator.MoveTo(to.NodeNavigator)
}

func (n navigator) LocalName() string {
	_, local := n.name()
	return local
}

func (n navigator) Prefix() string {
	prefix, _ := n.name()
	return prefix
}

func (n navigator) name() (prefix, local string) {
	name, isXML := xmlName(n.Current())
	if !isXML {
		return "", n.NodeNavigator.LocalName()
	}
	if n.NodeType() == xpath.AttributeNode {
		name = n.NodeNavigator.LocalName()
	}
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}

package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp/syntax"

	"golang.org/x/sync/semaphore"

	"example.com/crawl/pipeline/extract/internal/tree"
)

const (
	// MaxPageBytes is the size of the largest page that is given a tree.
	MaxPageBytes = 32 << 20
	// MaxNodes is the most elements, attributes and texts in a page's tree. Each takes about 100 bytes.
	MaxNodes = 1_500_000
	// MaxFoundBytes bounds the items of one page, which nested matches could otherwise make far larger than the page.
	MaxFoundBytes = 128 << 20
)

// Why a page is not read.
var (
	ErrTooLarge = fmt.Errorf("the page is larger than %d MiB, the most that is parsed", MaxPageBytes>>20)
	// ErrTooManyTags marks a page with more than [MaxNodes].
	ErrTooManyTags = fmt.Errorf("the page has more than %d tags, attributes and texts, the most that are parsed",
		MaxNodes)
	ErrTooComplex   = tree.ErrTooComplex
	ErrTooManyItems = fmt.Errorf("the page's items take more than %d MiB: narrow the rule's selectors",
		MaxFoundBytes>>20)
)

// Bounds on a Config, far above any that people write.
const (
	maxRules = 1000
	// maxFieldsSize is about 10,000 ordinary fields.
	maxFieldsSize = 1 << 20
)

// fieldsSize estimates the memory of all the fields compiled so far, in units of about 50 bytes.
type fieldsSize int

func (size *fieldsSize) add(f Field) error {
	*size += fieldsSize(50 + len(f.CSS) + len(f.XPath) + len(f.Path))
	// A short expression such as x{1000} compiles to a long program.
	if parsed, err := syntax.Parse(f.Regex, syntax.Perl); err == nil && f.Regex != "" {
		if program, err := syntax.Compile(parsed.Simplify()); err == nil {
			*size += fieldsSize(len(program.Inst))
		}
	}
	if *size > maxFieldsSize {
		return errors.New("the rules have too many fields, or selectors and expressions that are too large")
	}
	return nil
}

// checkSize refuses a document whose tree would take too much memory.
func checkSize(text []byte) error {
	switch {
	case len(text) > MaxPageBytes:
		return ErrTooLarge
	case tree.MaxNodesFor(len(text)) > MaxNodes && tree.CountNodes(text) > MaxNodes:
		return ErrTooManyTags
	}
	return nil
}

// A page counts against a [TreeBudget] if it has both this many bytes and this many nodes.
const largePageBytes, largePageNodes = 256 << 10, MaxNodes / 5

// TreeBudget makes large pages wait for each other, so that their trees together stay within [MaxNodes].
type TreeBudget struct {
	// Recycles lets a tree's memory be used again after [Page.DropTree]. Leave it off if anything may keep a node.
	Recycles bool

	nodes *semaphore.Weighted
	pool  tree.Pool
}

// NewTreeBudget returns a budget for one job.
func NewTreeBudget() *TreeBudget { return &TreeBudget{nodes: semaphore.NewWeighted(MaxNodes)} }

// Admit waits until there is room for the page's tree. Call release when nothing uses the page any longer, before
// waiting for anything else. It drops a large page's tree, which is parsed again if it is needed again.
func (b *TreeBudget) Admit(ctx context.Context, page *Page) (release func(), err error) {
	if b.Recycles && page.doc == nil {
		page.memory = b.pool.NewMemory()
	}
	if len(page.Body) < largePageBytes && !isGzip(page.Body) {
		return func() {}, nil
	}
	// The page's text is held several times over, so it counts too.
	weight := len(page.Body) / 32
	switch {
	case page.IsHTML():
		// Counting exactly would cost a fifth of the parse. Most of a tree follows from its tags and attributes.
		weight += 2*bytes.Count(page.Body, []byte("<")) + bytes.Count(page.Body, []byte("="))
	case page.isXML():
		weight = MaxNodes // it may be packed, and is held as two trees
	}
	if weight < largePageNodes {
		return func() {}, nil
	}
	weight = min(weight, MaxNodes)
	if err := b.nodes.Acquire(ctx, int64(weight)); err != nil {
		return func() {}, err
	}
	return func() {
		page.DropTree()
		b.nodes.Release(int64(weight))
	}, nil
}

func isGzip(body []byte) bool { return bytes.HasPrefix(body, []byte("\x1f\x8b")) }

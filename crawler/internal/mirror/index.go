package mirror

import (
	"context"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/storage/frontier"
)

const (
	indexName = folder + "index.html"
	// maxEntrances is the most pages that the index lists.
	maxEntrances = 1000
)

// entrances gathers the pages at which a reader may start.
type entrances struct {
	// seeds holds the pages where seeds have landed, and others the first files of any kind.
	seeds, others []*frontier.Entry
}

// consider takes the job's entries in their order of arrival. A seed that is gone still has its old copy.
func (n *entrances) consider(e *frontier.Entry) {
	switch {
	case e.Result.Path == "" && !isMirrored(e):
	case e.Roles.Has(frontier.Seed) && policy.IsHTML(e.Result.ContentType) && len(n.seeds) < maxEntrances:
		forwardsHere := func(seed *frontier.Entry) bool { return seed.ID == e.Parent }
		n.seeds = append(slices.DeleteFunc(n.seeds, forwardsHere), e)
	case e.Roles.Has(frontier.Page) && isMirrored(e) && len(n.others) < maxEntrances:
		n.others = append(n.others, e)
	}
}

// best returns the seeds' pages or, if no seed is a page, what the seeds have led to.
func (n *entrances) best() []*frontier.Entry {
	if len(n.seeds) > 0 {
		return n.seeds
	}
	return n.others
}

// writeIndex writes a page that lists the entrances, and goes straight on if there is only one.
func (m *Mirror) writeIndex(ctx context.Context, entrances []*frontier.Entry) (name string, err error) {
	if len(entrances) == 0 {
		return "", nil
	}
	var page strings.Builder
	page.WriteString("<!doctype html>\n<meta charset=\"utf-8\">\n<title>Mirror</title>\n")
	for _, e := range entrances {
		target := m.Name(ctx, &e.Result.Copy)
		if target == indexName { // in a flat layout
			return indexName, nil
		}
		href := html.EscapeString(relative(indexName, target))
		if len(entrances) == 1 {
			fmt.Fprintf(&page, "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", href)
		}
		fmt.Fprintf(&page, "<p><a href=\"%s\">%s</a></p>\n", href, html.EscapeString(e.URL))
	}
	return m.output.Write(ctx, indexName, func(w io.Writer) error {
		_, err := io.WriteString(w, page.String())
		return err
	})
}

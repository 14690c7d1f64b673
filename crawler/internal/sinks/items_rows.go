package sinks

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// rowStore is the job's frontier as an [extract.Store].
type rowStore struct {
	ctx context.Context
	env *part.Env
	// These count what the profile's own patterns and filters left out, which is no failure.
	excludedDetails, excludedFiles int
}

func (s *rowStore) Items(rule string) iter.Seq2[[]byte, error] {
	s.excludedDetails, s.excludedFiles = 0, 0 // Parquet reads the items twice
	return s.env.Frontier.Items(s.ctx, rule)
}

// find returns the entry at the end of a link's redirects. It is nil unless it has an answer that counts.
// It adds to excluded if the profile left the link out.
func (s *rowStore) find(link string, excluded *int) (*frontier.Entry, error) {
	u, err := weburl.Parse(link)
	if err != nil {
		return nil, nil // such as mailto:, which was not fetched
	}
	record, known, err := s.env.Frontier.Find(s.ctx, s.env.Policy.Clean(u).String())
	if !known {
		return nil, err
	}
	e := record.Final
	if cause.Chosen(e.Result.Cause) {
		*excluded++
	}
	// A page that failed in a refresh keeps what it had.
	if e.Result.Round == 0 || e.State == frontier.Skipped || e.State == frontier.Redirected {
		return nil, nil
	}
	return e, nil
}

func (s *rowStore) Detail(link, name string) ([]byte, error) {
	// Most links lead straight to their page.
	item, err := s.env.Frontier.FirstItem(s.ctx, link, name)
	if item != nil || err != nil {
		return item, err
	}
	page, err := s.find(link, &s.excludedDetails)
	if page == nil {
		return nil, cmp.Or(err, extract.ErrNotFetched)
	}
	return s.env.Frontier.FirstItem(s.ctx, page.Key(), name)
}

// judgeRows adds to the summary what went wrong with the rows of a rule.
func (s *itemSink) judgeRows(sum *summary.Summary, rule string, c extract.RowCounts, store *rowStore) {
	tell := func(isShortfall bool, count int, noun, what string) {
		if count == 0 {
			return
		}
		sentence := fmt.Sprintf("the rule %s has %s %s", rule, summary.Plural(int64(count), noun), what)
		if isShortfall {
			sum.Shortfalls = append(sum.Shortfalls, sentence)
		} else {
			sum.Warnings = append(sum.Warnings, sentence)
		}
	}
	tooMany := func(failed int) bool {
		return failed > 0 && s.Policy.Limits.MaxFailures.Exceeded(int64(failed), int64(c.Rows))
	}
	mostLackDetail := 2*(c.NoLink+c.DetailEmpty) > c.Rows
	tell(tooMany(c.DetailFailed-store.excludedDetails), c.DetailFailed,
		"row", "whose detail page failed or was skipped, kept with nulls")
	tell(mostLackDetail, c.NoLink, "row", "with no link to a detail page")
	tell(mostLackDetail, c.DetailEmpty, "row", "whose detail page gave no value")
	tell(false, c.Incomplete, "row", "dropped for a required field of the detail page")
	tell(false, c.Unreadable, "row", "with a value that could not be read, such as "+c.FirstUnreadable)
	tell(tooMany(c.DownloadsFailed-store.excludedFiles), c.DownloadsFailed, "download", "not saved")
	tell(tooMany(c.Unnamed), c.Unnamed, "download", fmt.Sprintf("with no name: %v", c.FirstUnnamed))
	for _, field := range c.EmptyFields {
		sum.Warnings = append(sum.Warnings, fmt.Sprintf("the field %s of the rule %s never matched a value in %s",
			field, rule, summary.Plural(int64(c.Rows), "row")))
	}
}

// NewEmptyPages returns the sink that makes the job fall short if most of the pages that a rule's match covers gave no
// item. It comes after the manifest, which counts them.
func NewEmptyPages(_ context.Context, env *part.Env) (part.Sink, error) {
	return sinkOf(func(ctx context.Context, end *part.RunEnd) error {
		for _, rule := range env.Policy.Extract {
			i := slices.IndexFunc(end.Summary.Notices, func(g summary.Group) bool {
				return g.Cause == steps.NoItemTopic(rule.Name)
			})
			if i < 0 || !end.Over || rule.Minimum() == 0 {
				continue
			}
			filled, err := env.Frontier.CountPagesWithItems(ctx, rule.Name)
			if err != nil {
				return err
			}
			if empty := end.Summary.Notices[i].Count; empty > filled {
				end.Summary.Shortfalls = append(end.Summary.Shortfalls, fmt.Sprintf(
					"the rule %s found no item on %d of the %d pages that its match covers (min_items: 0 allows that)",
					rule.Name, empty, empty+filled))
			}
		}
		return nil
	})
}

package summary

import (
	"cmp"
	"fmt"
)

// BrokenLink is a link, asset or anchor that leads nowhere, or that could not be verified.
type BrokenLink struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
	// Pages are those that hold the link, and Sources say where in each it first stands.
	Pages   []string     `json:"pages"`
	Sources []LinkSource `json:"sources,omitempty"`
}

// LinkSource is where a link is written.
type LinkSource struct {
	Page string `json:"page"`
	// File is set if the page is a local file. It is relative to the current folder, if it is inside that.
	File string `json:"file,omitempty"`
	// Line starts at 1. It is 0 in a sitemap or a feed.
	Line int `json:"line,omitempty"`
	// Text is the link's text, or a picture's description.
	Text string `json:"text,omitempty"`
}

// String returns a form such as `docs/a.md:12 "Install"`.
func (s LinkSource) String() string {
	text := cmp.Or(s.File, s.Page)
	if s.Line > 0 {
		text += fmt.Sprintf(":%d", s.Line)
	}
	if s.Text != "" {
		text += fmt.Sprintf(" %q", s.Text)
	}
	return text
}

// DeadLinkCount counts the URLs in DeadLinks.
func (s *Summary) DeadLinkCount() (count int64) {
	for _, group := range s.DeadLinks {
		count += group.Count
	}
	return count
}

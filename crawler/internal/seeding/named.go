package seeding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/storage/frontier"
)

// NamedRows is the [Rows] of most jobs. A row may name its URL's outputs, and the job follows
// what is changed in an input.
type NamedRows struct{ Policy *policy.Policy }

// Identify implements [Rows]. Another sheet of a workbook, or other names for its rows, make
// another input, which adds to the job and replaces nothing in it.
func (n NamedRows) Identify(_ int, source seeds.Source) (name, stamp string, err error) {
	switch source.Kind {
	case seeds.KindURL, seeds.KindPicture:
		return "", "", nil
	case seeds.KindStdin:
		return source.String(), "", nil
	}
	name, err = filepath.Abs(source.Path)
	if err != nil {
		return "", "", err
	}
	input := &n.Policy.Input
	if input.Sheet != "" || input.Name != "" {
		name += fmt.Sprintf(" %q %q", input.Sheet, input.Name)
	}
	stamp, err = source.QuickStamp()
	if stamp == "" || input.Checksums != "" { // which may have changed too
		return name, "", err
	}
	return name, stamp + " " + n.Policy.Fingerprint(), err
}

// Read implements [Rows].
func (n NamedRows) Read(_ *frontier.Frontier, in *Input) (RowReader, error) {
	r := &namedReader{NamedRows: n, in: in}
	if in.Stored.Name != "" {
		r.source = in.Stored.ID()
	}
	if in.Unchanged() {
		r.stored = in.Stored.Seeds
	}
	return r, nil
}

// CheckAdd implements [Rows].
func (NamedRows) CheckAdd() error { return nil }

// CheckRetry implements [Rows].
func (NamedRows) CheckRetry(frontier.Job) error { return nil }

type namedReader struct {
	NamedRows
	in     *Input
	source int64 // 0 if the input is not remembered
	stored int64 // the seeds that the frontier has already

	blankRows, firstBlankLine int
}

func (r *namedReader) Add(seed *seeds.Seed, progress *frontier.Source) (additions frontier.Additions, err error) {
	if errors.Is(seed.Problem, seeds.ErrNoURL) {
		r.blankRows++
		r.firstBlankLine = cmp.Or(r.firstBlankLine, seed.Line)
		return additions, nil
	}
	if progress.Seeds <= r.stored {
		return additions, nil
	}
	link := r.linkOf(r.in, seed)
	if r.source != 0 {
		link.Place = &frontier.Place{Source: r.source}
		if seed.Columns != nil || link.Row != nil {
			link.Place.Line = seed.Line
		}
	}
	additions.Links = []frontier.Link{link}
	if link.State == frontier.Failed {
		return additions, nil
	}
	additions.Reserve = r.Policy.Reservations(seed.URL, link.Row)
	if seed.Local == nil {
		additions.Named = []string{seed.URL.Host()}
	}
	for _, mirror := range seed.Mirrors {
		additions.Named = append(additions.Named, mirror.Host())
	}
	return additions, nil
}

func (r *namedReader) End(context.Context, frontier.Source) error {
	if r.blankRows > 0 {
		r.in.Warn(fmt.Sprintf("%s: rows without a URL: %d, the first on line %d", r.in, r.blankRows, r.firstBlankLine))
	}
	return nil
}

func (n NamedRows) linkOf(in *Input, seed *seeds.Seed) frontier.Link {
	key, err := n.rowKey(seed, in.First)
	if seed.Problem != nil && key != "" {
		return BadLine(seed, in.Source, fmt.Errorf("%s: %w", policy.RowName(key), seed.Problem))
	}
	if err := cmp.Or(seed.Problem, err); err != nil {
		return BadLine(seed, in.Source, err)
	}
	link := LinkOf(n.Policy, seed, seed.Checksum)
	if key == "" {
		return link
	}
	link.Row = &frontier.Row{Key: key, Position: -1}
	// A row with a name stands for one picture. A page in its place is a failure, not a source of others.
	if n.Policy.Scope.Links == configs.LinksPictures {
		link.Roles = frontier.Seed | frontier.Asset
	}
	return link
}

// rowKey returns the name that a seed asks for, or "".
func (n NamedRows) rowKey(seed *seeds.Seed, first int64) (string, error) {
	switch {
	case seed.Out != "":
		return seed.Out, nil
	case n.Policy.Template != nil:
		row := seeds.Row{Index: first + seed.Row, Nth: seed.Nth, Columns: seed.Columns}
		name, err := n.Policy.Template.Expand(row, policy.SizeMark, seed.URL)
		if err != nil {
			return "", err
		}
		return name + policy.ExtensionMark, nil
	case seed.Local != nil:
		return strings.TrimSuffix(seed.Local.Name, path.Ext(seed.Local.Name)) + policy.ExtensionMark, nil
	}
	return "", nil
}

// canBeReadTwice is false for a pipe.
func canBeReadTwice(source seeds.Source) bool {
	if source.Kind != seeds.KindFile {
		return source.Kind != seeds.KindStdin
	}
	info, err := os.Stat(source.Path)
	return err == nil && info.Mode().IsRegular()
}

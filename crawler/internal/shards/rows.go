package shards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/table"
)

// Rows is the [seeding.Rows] of a dataset. Each seed is a sample whose key follows from its
// position, so an input must stay as it is.
type Rows struct{ Policy *policy.Policy }

// Identify implements [seeding.Rows]. An input is known by its place and its content, since those make the keys.
func (r Rows) Identify(place int, source seeds.Source) (name, stamp string, err error) {
	stamp, err = source.Fingerprint()
	if stamp != "" {
		in := &r.Policy.Input
		columns := []string{strings.Join(in.URLColumns, "\n"), in.CaptionColumn, in.HashColumn, in.Checksums}
		stamp += fmt.Sprintf("%q", columns) + in.Sheet
	}
	return "input " + strconv.Itoa(place+1), stamp, err
}

// Revise implements [seeding.Rows].
func (Rows) Revise(_ context.Context, _ *state.State, in *seeding.Input) error {
	if in.Stored.Seeds > 0 && in.Stamp != in.Stored.Stamp {
		return inputChanged(in)
	}
	return nil
}

func inputChanged(in *seeding.Input) error {
	return &seeding.InputError{Err: fmt.Errorf("%s is not the input that this dataset began with, or other columns of "+
		"it are named, so its samples would shift: restore that, or choose another `output`", in)}
}

// Read implements [seeding.Rows].
func (r Rows) Read(f *frontier.Frontier, in *seeding.Input) (seeding.RowReader, error) {
	layout, err := layoutOf(f.Job())
	return &rowReader{policy: r.Policy, frontier: f, in: in, layout: layout, digest: fnv.New64a()}, err
}

// CheckAdd implements [seeding.Rows].
func (Rows) CheckAdd() error {
	return cause.Usagef("a dataset takes its rows only from its inputs, which give them their keys")
}

// CheckRetry implements [seeding.Rows]. The layout is stored once an input has been read to its end.
func (Rows) CheckRetry(job frontier.Job) error {
	if job.Layout == "" {
		return cause.Usagef("this dataset's rows have not all been read: first run the job again with its inputs")
	}
	return nil
}

type rowReader struct {
	policy   *policy.Policy
	frontier *frontier.Frontier
	in       *seeding.Input
	layout   dataset.Layout
	digest   hash.Hash64
}

func (r *rowReader) Add(seed *seeds.Seed, progress *frontier.Source) (additions frontier.Additions, err error) {
	r.layout.Include(dataset.Sample{Caption: seed.Caption, Columns: seed.Columns})
	r.digest.Write([]byte(seed.Raw + "\n" + seed.Caption + "\n"))
	progress.Digest = strconv.FormatUint(r.digest.Sum64(), 16)

	// A stream has no stamp, so its rows are compared instead.
	stored := &r.in.Stored
	differs := progress.Seeds == stored.Seeds && progress.Digest != stored.Digest && !r.in.Unchanged()
	if differs || progress.Seeds > stored.Seeds && stored.Complete {
		return additions, inputChanged(r.in)
	}
	if progress.Seeds <= stored.Seeds {
		return additions, nil
	}
	position := r.in.First + seed.Index
	link := r.linkOf(seed, position)
	link.Row, err = newRow(seed, position, r.policy.Dataset.ShardSize)
	// No host counts as named by the user, which would allow it a private address: these lists come from strangers.
	return frontier.Additions{Links: []frontier.Link{link}}, err
}

func (r *rowReader) linkOf(seed *seeds.Seed, position int64) frontier.Link {
	if seed.Problem == nil {
		link := seeding.LinkOf(r.policy, seed, seeds.Checksum{})
		link.Priority -= int(position / int64(r.policy.Dataset.ShardSize)) // so that shards are completed in turn
		if seed.Checksum.IsZero() {
			link.EnoughRows = maxOwnImages
		}
		return link
	}
	link := seeding.BadLine(seed, r.in.Source, seed.Problem)
	if errors.Is(seed.Problem, seeds.ErrNoURL) {
		link.State, link.Cause = frontier.Skipped, cause.Blank
	}
	return link
}

func (r *rowReader) End(ctx context.Context, progress frontier.Source) error {
	if progress.Seeds < r.in.Stored.Seeds {
		return inputChanged(r.in)
	}
	text, err := json.Marshal(r.layout)
	if err != nil {
		return err
	}
	return r.frontier.UpdateJob(ctx, func(job *frontier.Job) { job.Layout = string(text) })
}

func layoutOf(job frontier.Job) (dataset.Layout, error) {
	layout := dataset.Layout{ShardSize: job.ShardSize}
	if job.Layout == "" {
		return layout, nil
	}
	err := json.Unmarshal([]byte(job.Layout), &layout)
	return layout, err
}

// newRow returns the stored form of a row. Its checksum goes with the row and not with the
// URL, since two rows with one URL may expect different bytes.
func newRow(seed *seeds.Seed, position int64, shardSize int) (*frontier.Row, error) {
	cells := slices.Clip(seed.Columns)
	if sum := seed.Checksum; !sum.IsZero() {
		cells = append(cells, table.Column{Name: sum.Algorithm, Kind: table.String, Role: table.Checksum, Text: sum.Hex})
	}
	columns, err := cells.MarshalJSON()
	key := dataset.Key(position, shardSize)
	return &frontier.Row{Key: key, Position: position, Caption: seed.Caption, Columns: columns}, err
}

func columnsOf(row *frontier.Row) (cells table.Columns, err error) {
	if err := cells.UnmarshalJSON(row.Columns); err != nil {
		return nil, errors.Join(frontier.ErrDamaged, err)
	}
	return cells, nil
}

// maxOwnImages is how many rows of one URL get an image file and a place in the manifest of their
// own. Later rows share the last of those files, so that the URL's record stays small.
const maxOwnImages = 1000

// RowsWithOwnImage returns those of one URL's rows for which the image step makes a file. A row
// with a checksum is always among them, since only the step can verify it.
func RowsWithOwnImage(rows []frontier.Row) []frontier.Row {
	if len(rows) <= maxOwnImages {
		return rows
	}
	own := slices.Clone(rows[:maxOwnImages])
	for _, row := range rows[maxOwnImages:] {
		if table.MayHaveRole(row.Columns, table.String, table.Checksum) {
			own = append(own, row)
		}
	}
	return own
}

// ChecksumOf returns the checksum that a row's picture must have.
func ChecksumOf(row *frontier.Row) (seeds.Checksum, error) {
	cells, err := columnsOf(row)
	cell := cells.WithRole(table.Checksum)
	return seeds.Checksum{Algorithm: cell.Name, Hex: cell.Text}, err
}

package shards

import (
	"errors"
	"slices"

	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/table"
)

// NewRow returns the stored form of a dataset's row. Its checksum goes with the row and
// not with the URL, since two rows with one URL may expect different bytes.
func NewRow(seed *seeds.Seed, sum seeds.Checksum, position int64, shardSize int) (*frontier.Row, error) {
	cells := slices.Clip(seed.Columns)
	if !sum.IsZero() {
		cells = append(cells, table.Column{Name: sum.Algorithm, Kind: table.String, Role: table.Checksum, Text: sum.Hex})
	}
	columns, err := cells.MarshalJSON()
	return &frontier.Row{Key: dataset.Key(position, shardSize), Position: position, Caption: seed.Caption, Columns: columns}, err
}

func columnsOf(row *frontier.Row) (cells table.Columns, err error) {
	if err := cells.UnmarshalJSON(row.Columns); err != nil {
		return nil, errors.Join(frontier.ErrDamaged, err)
	}
	return cells, nil
}

// ChecksumOf returns the checksum that [NewRow] was given.
func ChecksumOf(row *frontier.Row) (seeds.Checksum, error) {
	cells, err := columnsOf(row)
	cell := cells.WithRole(table.Checksum)
	return seeds.Checksum{Algorithm: cell.Name, Hex: cell.Text}, err
}

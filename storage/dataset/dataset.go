// Package dataset writes image datasets in img2dataset's layout: WebDataset
// shards, each with a Parquet file of metadata and a file of statistics.
//
// The writers know nothing of folders. To pack a shard, show a [Layout] every
// row with [Layout.Include], then pass the samples in row order to a
// [TarWriter] (or save their [Layout.Members] as files), to [WriteParquet] and
// to [WriteStats].
//
// It is not for import by other modules.
package dataset

import (
	"fmt"
	"strconv"

	"example.com/crawl/storage/table"
)

// DefaultShardSize is the number of input rows in a shard.
const DefaultShardSize = 10_000

// What follows a [ShardName] in the names of a shard's files.
const (
	TarSuffix     = ".tar"
	ParquetSuffix = ".parquet"
	StatsSuffix   = "_stats.json"
)

// Status says how a row ended.
type Status string

// The statuses.
const (
	Success          Status = "success"
	FailedToDownload Status = "failed_to_download"
	FailedToResize   Status = "failed_to_resize"
	Duplicate        Status = "duplicate"
)

// Sample is one input row and what became of it.
type Sample struct {
	Row     int64 // counted from 0 over the whole input
	URL     string
	Caption string
	Columns table.Columns

	Status      Status
	Error       string // the cause, unless Status is Success
	DuplicateOf string // the key of the sample that a Duplicate repeats

	// The sizes are written as null where they are 0.
	Width, Height                 int
	OriginalWidth, OriginalHeight int

	SHA256 string // of the downloaded bytes, in hex
	Ext    string // of Image, such as "jpg"
	Image  []byte // needed only for the sample's members
}

// ShardName returns the name of a shard, such as "00003". A row belongs to
// shard number row / shardSize.
func ShardName(shard int64) string { return fmt.Sprintf("%05d", shard) }

// Key returns a row's key: its shard's name, then its place in the shard in as
// many digits as the last place needs. shardSize must be positive.
func Key(row int64, shardSize int) string {
	size := int64(shardSize)
	if size == 1 {
		return ShardName(row)
	}
	return fmt.Sprintf("%s%0*d", ShardName(row/size), len(strconv.Itoa(shardSize-1)), row%size)
}

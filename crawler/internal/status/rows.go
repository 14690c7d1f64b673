package status

import (
	"fmt"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// addRows adds to the line of a URL that is not done the input rows that asked for it.
func addRows(line *manifest.Line, record frontier.Record) {
	for _, row := range record.InputLines {
		line.Rows = append(line.Rows, manifest.Row{Input: row.Input, Line: row.Line, Name: policy.RowName(row.RowKey)})
	}
	if len(line.Rows) == 0 || record.Host == "" { // The reason of a line that is no URL begins with its place.
		return
	}
	first := line.Rows[0]
	place := fmt.Sprintf("%s line %d: ", first.Input, first.Line)
	if first.Name != "" {
		place += first.Name + ": "
	}
	line.Reason = place + line.Reason
}

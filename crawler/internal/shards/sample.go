package shards

import (
	"cmp"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/table"
)

// sample is a row of a shard, without its image.
type sample struct {
	dataset.Sample
	key   string
	entry *frontier.Entry
	// output is the image as it was committed, or nil if the row has none.
	output *frontier.Output
	// sharesImage is set if output is that of another row with the same URL.
	sharesImage bool
	// originalURL is that of the sample which this one is a duplicate of.
	originalURL string
}

// isLeftOut reports whether the row has an image that does not go into the shard.
func (s *sample) isLeftOut() bool { return s.output != nil && s.Status != dataset.Success }

// keyOf returns the key of the row that an output is the sample of, or "" for any other output.
func keyOf(output *frontier.Output) string {
	if !strings.HasPrefix(output.Path, policy.SampleFolder) {
		return ""
	}
	return output.Path[strings.LastIndexByte(output.Path, '/')+1:]
}

func samplesOf(rows []frontier.ShardRow) ([]sample, error) {
	outputs, indexed := map[string]*frontier.Output{}, map[int64]bool{}
	samples := make([]sample, len(rows))
	for i, row := range rows {
		if e := row.Entry; !indexed[e.ID] { // Any number of rows may share an entry.
			indexed[e.ID] = true
			for j := range e.Result.Outputs {
				outputs[keyOf(&e.Result.Outputs[j])] = &e.Result.Outputs[j]
			}
		}
		cells, err := columnsOf(&row.Row)
		if err != nil {
			return nil, err
		}
		samples[i] = sample{
			Sample: dataset.Sample{Row: row.Position, URL: row.Entry.URL, Caption: row.Caption, Columns: cells},
			key:    row.Key, entry: row.Entry, output: outputs[row.Key],
		}
		samples[i].shareImage()
		samples[i].describe()
	}
	return samples, nil
}

// shareImage gives a row that [RowsWithOwnImage] has left out the image of its URL.
func (s *sample) shareImage() {
	outputs := s.entry.Result.Outputs
	if s.output == nil && isShared(s.entry) && len(outputs) > 0 && s.Columns.WithRole(table.Checksum).Text == "" {
		s.output, s.sharesImage = &outputs[len(outputs)-1], true
	}
}

// isShared reports whether an entry has or may get rows with no image of their own.
func isShared(e *frontier.Entry) bool { return e.RowCount() >= maxOwnImages }

// describe fills in how the row has ended.
func (s *sample) describe() {
	if cell := s.Columns.WithRole(table.URL); cell.Role == table.URL {
		s.URL = cell.Text // as the input spells it, so that the two can be joined
	}
	result := &s.entry.Result
	if s.output != nil {
		s.Status, s.SHA256 = dataset.Success, result.SHA256
		s.Ext = strings.TrimPrefix(images.Format(s.output.Format).Ext(), ".")
		s.Width, s.Height = s.output.Width, s.output.Height
		s.OriginalWidth, s.OriginalHeight = result.SourceWidth, result.SourceHeight
		return
	}
	// The statistics count rows by this text, so it is the cause and not the reason, which differs from URL to URL.
	s.Status, s.Error = dataset.FailedToDownload, string(cmp.Or(result.Cause, cause.NotWanted))
	if len(result.Outputs) > 0 && s.Columns.WithRole(table.Checksum).Text != "" {
		s.Error = string(cause.Checksum) // Another row with this URL had the right one.
	}
	if slices.Contains([]frontier.Cause{cause.Image, cause.NotImage, cause.Filtered, cause.Crash}, result.Cause) {
		s.Status = dataset.FailedToResize
	}
}

// Locate returns where a sample is once its shard is packed, given the path that it was
// committed under: a file, or a member of one. Any other path stays as it is.
func Locate(settings configs.Dataset, committed, format string) (path, member string) {
	key := keyOf(&frontier.Output{Path: committed})
	if key == "" {
		return committed, ""
	}
	placeDigits := len(dataset.Key(0, settings.ShardSize)) - len(dataset.ShardName(0))
	shard, member := folder+key[:len(key)-placeDigits], key+images.Format(format).Ext()
	if settings.Format == configs.DatasetFiles {
		return shard + "/" + member, ""
	}
	return shard + dataset.TarSuffix, member
}

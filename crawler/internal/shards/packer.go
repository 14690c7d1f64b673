// Package shards packs a dataset. Each sample is first committed as a file of its
// own, like any other output; a shard is written whole once all its rows have ended,
// so a kill never leaves a broken one.
package shards

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/table"
)

const (
	folder = "dataset/"
	// interval is how often a running job looks for finished shards, and lookahead how
	// many unfinished ones it looks past. Shards are fetched in turn.
	interval  = 2 * time.Second
	lookahead = 16
)

// LayoutOf returns the layout that is stored with a job.
func LayoutOf(job frontier.Job) (dataset.Layout, error) {
	layout := dataset.Layout{ShardSize: job.ShardSize}
	if job.Layout == "" {
		return layout, nil
	}
	err := json.Unmarshal([]byte(job.Layout), &layout)
	return layout, err
}

// SaveLayout stores a layout with the job.
func SaveLayout(ctx context.Context, f *frontier.Frontier, layout dataset.Layout) error {
	text, err := json.Marshal(layout)
	if err != nil {
		return err
	}
	return f.UpdateJob(ctx, func(job *frontier.Job) { job.Layout = string(text) })
}

// Packer packs shards. It may be used only once the job's inputs have been read.
type Packer struct {
	Frontier *frontier.Frontier
	Output   files.Output
	Format   configs.DatasetFormat
}

// Run packs shards as they are finished, until stop is closed.
func (p *Packer) Run(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-time.After(interval):
		case <-stop:
			return nil
		}
		if err := p.PackFinished(ctx); err != nil {
			return err
		}
	}
}

// PackFinished packs the shards that have changed and whose rows have all ended.
func (p *Packer) PackFinished(ctx context.Context) error {
	shards, err := p.Frontier.UnpackedShards(ctx)
	for unfinished := 0; err == nil && len(shards) > 0 && unfinished < lookahead; {
		shard := shards[0]
		var packed bool
		if packed, err = p.Pack(ctx, shard); err != nil || !packed {
			shards, unfinished = shards[1:], unfinished+1
			continue
		}
		// The next ones have grown meanwhile, and one that is packed under an old version is packed twice.
		shards, err = p.Frontier.UnpackedShards(ctx)
		shards = slices.DeleteFunc(shards, func(next frontier.Shard) bool { return next.Number <= shard.Number })
	}
	return err
}

// Pack packs one shard, unless some of its rows have not ended.
func (p *Packer) Pack(ctx context.Context, shard frontier.Shard) (packed bool, err error) {
	rows, err := p.Frontier.ShardRows(ctx, shard.Number)
	if len(rows) == 0 || err != nil {
		return false, err
	}
	job := p.Frontier.Job()
	layout, err := LayoutOf(job)
	if err != nil {
		return false, err
	}
	samples := make([]dataset.Sample, len(rows))
	var loose []string // of the successful ones
	for i, row := range rows {
		var path string
		if samples[i], path, err = sampleOf(row); err != nil {
			return false, err
		}
		if samples[i].Status == dataset.Success {
			loose = append(loose, path)
		}
	}

	name := folder + dataset.ShardName(shard.Number)
	source := &imageSource{output: p.Output, shard: name, size: layout.ShardSize}
	write := p.writeTar
	if p.Format == configs.DatasetFiles {
		write = p.writeFolder
	}
	err = write(ctx, name, layout, source.samples(ctx, samples, loose))
	if source.close(); err == nil {
		err = p.removeStale(ctx, name, layout, samples)
	}
	if err == nil {
		_, err = p.Output.Write(ctx, name+dataset.ParquetSuffix, func(w io.Writer) error { return dataset.WriteParquet(w, layout, samples) })
	}
	if err == nil {
		_, err = p.Output.Write(ctx, name+dataset.StatsSuffix, func(w io.Writer) error { return dataset.WriteStats(w, samples, job.Began, time.Now()) })
	}
	if err == nil {
		err = p.Output.RemoveUnplaced(ctx, loose)
	}
	if err != nil {
		return false, fmt.Errorf("packing %s: %w", name, err)
	}
	return true, p.Frontier.Packed(ctx, shard)
}

// sampleOf returns a row's sample without its image, and where the image was committed.
func sampleOf(row frontier.ShardRow) (sample dataset.Sample, loose string, err error) {
	result := &row.Entry.Result
	sample = dataset.Sample{Row: row.Position, URL: row.Entry.URL, Caption: row.Caption}
	if sample.Columns, err = columnsOf(&row.Row); err != nil {
		return sample, "", err
	}
	if cell := sample.Columns.WithRole(table.URL); cell.Role == table.URL {
		sample.URL = cell.Text // as the input spells it, so that the two can be joined
	}
	suffix := "/" + row.Key
	for _, output := range result.Outputs {
		if strings.HasSuffix(output.Slot, suffix) {
			sample.Status, sample.SHA256, loose = dataset.Success, result.SHA256, output.Path
			sample.Ext = strings.TrimPrefix(images.Format(output.Format).Ext(), ".")
			sample.Width, sample.Height = output.Width, output.Height
			sample.OriginalWidth, sample.OriginalHeight = result.SourceWidth, result.SourceHeight
		}
	}
	if loose != "" {
		return sample, loose, nil
	}
	// The statistics count rows by this text, so it is the cause and not the reason, which differs from URL to URL.
	sample.Status, sample.Error = dataset.FailedToDownload, string(cmp.Or(result.Cause, cause.NotWanted))
	if row.Entry.State == frontier.Done && sample.Columns.WithRole(table.Checksum).Text != "" {
		sample.Error = cause.Checksum // and another row with this URL had the right one
	}
	if result.Cause == cause.Image || result.Cause == cause.NotImage || result.Cause == cause.Filtered || result.Cause == cause.Crash {
		sample.Status = dataset.FailedToResize
	}
	return sample, "", nil
}

// Locate returns where a sample is once its shard is packed, given the path that it
// was committed under: a file, or a member of one. Any other path stays as it is.
func Locate(settings configs.Dataset, committed, format string) (path, member string) {
	if !strings.HasPrefix(committed, policy.SampleFolder) {
		return committed, ""
	}
	key := committed[strings.LastIndexByte(committed, '/')+1:]
	placeDigits := len(dataset.Key(0, settings.ShardSize)) - len(dataset.ShardName(0))
	shard, member := folder+key[:len(key)-placeDigits], key+images.Format(format).Ext()
	if settings.Format == configs.DatasetFiles {
		return shard + "/" + member, ""
	}
	return shard + dataset.TarSuffix, member
}

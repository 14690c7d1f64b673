// Package shards builds a dataset. Each sample is first committed as a loose file, like any
// other output. A shard is written whole once all its rows have ended, so a kill never leaves a
// broken one, and its loose files are then removed.
//
// Placeholders and duplicates are found as a shard is packed. Their loose files stay, since a
// later change may bring them back. Whatever changes the result for another shard raises that
// shard's version, so the dataset ends the same in whichever order its URLs were fetched.
package shards

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const (
	folder = "dataset/"
	// interval is how often a running job looks for finished shards, and lookahead how
	// many unfinished ones it looks past. Shards are fetched in turn.
	interval  = 2 * time.Second
	lookahead = 16
)

// Packer packs shards. It may be used only once the job's inputs have been read.
type Packer struct {
	settings configs.Dataset
	frontier *frontier.Frontier
	output   files.Output
	previous previous.Keeper
}

// NewPacker returns the packer of a job.
func NewPacker(p *policy.Policy, s *state.State) *Packer {
	keeper := previous.Keeper{Output: s.Output, Keep: p.KeepPrevious}
	return &Packer{settings: p.Dataset, frontier: s.Frontier, output: s.Output, previous: keeper}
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
	for {
		// The list is read afresh each time, since packing one shard can change others.
		shards, err := p.frontier.UnpackedShards(ctx)
		packed := false
		for i := 0; i < min(len(shards), lookahead) && err == nil && !packed; i++ {
			packed, err = p.Pack(ctx, shards[i])
		}
		if err != nil || !packed {
			return err
		}
	}
}

// Pack packs one shard, unless some of its rows have not ended, or it must wait for an earlier shard.
func (p *Packer) Pack(ctx context.Context, shard frontier.Shard) (packed bool, err error) {
	if p.settings.Dedupe.On() {
		unpacked, err := p.frontier.UnpackedShards(ctx)
		if err != nil || len(unpacked) > 0 && unpacked[0].Number < shard.Number {
			return false, err
		}
	}
	rows, err := p.frontier.ShardRows(ctx, shard.Number)
	if len(rows) == 0 || err != nil {
		return false, err
	}
	samples, err := samplesOf(rows)
	if err == nil {
		err = p.pack(ctx, shard, samples)
	}
	if err != nil {
		return false, fmt.Errorf("packing %s: %w", nameOf(shard.Number), err)
	}
	return true, nil
}

func nameOf(shard int64) string { return folder + dataset.ShardName(shard) }

func (p *Packer) pack(ctx context.Context, shard frontier.Shard, samples []sample) error {
	layout, err := layoutOf(p.frontier.Job())
	if err != nil {
		return err
	}
	layout.Duplicates = p.settings.Dedupe.On()
	if err := p.leaveOutPlaceholders(ctx, shard.Number, samples); err != nil {
		return err
	}
	if layout.Duplicates {
		if err := p.leaveOutDuplicates(ctx, shard.Number, samples); err != nil {
			return err
		}
	}
	w := &writer{Packer: p, name: nameOf(shard.Number), layout: layout, samples: samples, sizes: fileSizes{}}
	if err := w.write(ctx); err != nil {
		return err
	}
	if err := p.recordLeftOut(ctx, samples); err != nil {
		return err
	}
	var loose []string
	for _, s := range samples {
		if s.Status == dataset.Success && !isShared(s.entry) {
			loose = append(loose, s.output.Path)
		}
	}
	if err := p.output.RemoveUnplaced(ctx, loose); err != nil {
		return err
	}
	return p.markPacked(ctx, shard, w.sizes)
}

// fileSizes holds the sizes of a shard's files by their names.
type fileSizes map[string]int64

func (p *Packer) markPacked(ctx context.Context, shard frontier.Shard, sizes fileSizes) error {
	text, err := json.Marshal(sizes)
	if err != nil {
		return err
	}
	return p.frontier.Packed(ctx, shard, string(text))
}

package shards

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/frontier"
)

// takenPause is how long a repair waits for URLs that are being fetched, before it looks at them again.
const takenPause = 250 * time.Millisecond

// Repair has each shard packed again whose files are missing or cut, and queues the URLs whose
// samples were lost with them. It reports whether all shards were intact.
func (p *Packer) Repair(ctx context.Context) (intact bool, err error) {
	intact = true
	for shard, err := range p.frontier.PackedShards(ctx) {
		if err != nil {
			return false, err
		}
		sound, err := p.isSound(ctx, shard)
		if err == nil && !sound {
			intact = false
			err = p.repairShard(ctx, shard.Number)
		}
		if err != nil {
			return false, err
		}
	}
	return intact, nil
}

func (p *Packer) isSound(ctx context.Context, shard frontier.PackedShard) (bool, error) {
	if shard.Files == "" {
		return p.adoptOldShard(ctx, shard.Shard)
	}
	var recorded fileSizes
	if err := json.Unmarshal([]byte(shard.Files), &recorded); err != nil {
		return false, errors.Join(frontier.ErrDamaged, err)
	}
	found, err := p.sizesOf(ctx, slices.Collect(maps.Keys(recorded)))
	return maps.Equal(found, recorded), err
}

// sizesOf leaves out the files that are missing.
func (p *Packer) sizesOf(ctx context.Context, names []string) (fileSizes, error) {
	sizes := fileSizes{}
	for _, name := range names {
		info, err := p.output.Store.Stat(ctx, name)
		if err == nil {
			sizes[name] = info.Size()
		}
		if err := ignoreMissing(err); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

// adoptOldShard checks a shard from state version 1, which stored no file sizes. If it is whole, it stores them.
func (p *Packer) adoptOldShard(ctx context.Context, shard frontier.Shard) (sound bool, err error) {
	name := nameOf(shard.Number)
	samples, err := p.samplesIn(ctx, shard.Number)
	if err != nil {
		return false, err
	}
	missing, err := p.findMissing(ctx, name, samples)
	if err != nil || len(missing) > 0 {
		return false, err
	}
	names := []string{name + dataset.ParquetSuffix, name + dataset.StatsSuffix}
	if p.settings.Format != configs.DatasetFiles {
		names = append(names, name+dataset.TarSuffix)
	} else {
		for _, s := range samples {
			if s.output != nil {
				names = append(names, name+"/"+s.key+"."+s.Ext)
			}
		}
	}
	sizes, err := p.sizesOf(ctx, names)
	if err != nil || len(sizes) < len(names) {
		return false, err
	}
	return true, p.markPacked(ctx, shard, sizes)
}

func (p *Packer) samplesIn(ctx context.Context, shard int64) ([]sample, error) {
	size := int64(p.settings.ShardSize)
	rows, err := p.frontier.Rows(ctx, shard*size, (shard+1)*size)
	if err != nil {
		return nil, err
	}
	return samplesOf(rows)
}

func (p *Packer) repairShard(ctx context.Context, shard int64) error {
	for {
		samples, err := p.samplesIn(ctx, shard)
		if err != nil {
			return err
		}
		all, err := p.queueMissing(ctx, nameOf(shard), samples)
		if err != nil {
			return err
		}
		if all {
			return p.frontier.Repack(ctx, shard)
		}
		if err := retry.Sleep(ctx, takenPause); err != nil {
			return err
		}
	}
}

// queueMissing forgets the samples whose images are gone, and queues their URLs. It reports
// whether it could do so for all: an entry that is taken cannot be changed.
func (p *Packer) queueMissing(ctx context.Context, name string, samples []sample) (all bool, err error) {
	missing, err := p.findMissing(ctx, name, samples)
	if err != nil || len(missing) == 0 {
		return true, err
	}
	waiting := map[int64]bool{}
	for _, id := range missing {
		waiting[id] = true
	}
	err = p.frontier.Update(ctx, slices.Collect(maps.Keys(waiting)), func(e *frontier.Entry) {
		e.Result.Outputs = slices.DeleteFunc(e.Result.Outputs, func(output frontier.Output) bool {
			_, isMissing := missing[keyOf(&output)]
			return isMissing
		})
		e.Requeue()
		delete(waiting, e.ID)
	})
	return len(waiting) == 0, err
}

// findMissing returns the ids of the entries whose images are gone, by the keys of their samples.
func (p *Packer) findMissing(ctx context.Context, name string, samples []sample) (map[string]int64, error) {
	source, err := openImageSource(ctx, p.output, name)
	if err != nil {
		return nil, err
	}
	defer source.close()
	missing := map[string]int64{}
	for i := range samples {
		s := &samples[i]
		if s.output == nil {
			continue
		}
		found, err := source.has(ctx, s)
		if err != nil {
			return nil, err
		}
		if !found {
			missing[keyOf(s.output)] = s.entry.ID
		}
	}
	return missing, nil
}

// RepackPruned has the shards packed again from which a prune has taken samples.
func (p *Packer) RepackPruned(ctx context.Context) error {
	for record, err := range p.frontier.Records(ctx, frontier.Failed, frontier.Skipped) {
		if err == nil && record.Result.Change == frontier.Gone && len(record.Result.Outputs) == 0 {
			err = p.frontier.RepackRowsOf(ctx, record.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

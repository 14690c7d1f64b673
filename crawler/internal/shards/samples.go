package shards

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"example.com/crawl/configs"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/files"
)

// filesAtOnce is how many files of a shard's folder are published together.
const filesAtOnce = 4096

func (p *Packer) writeTar(ctx context.Context, name string, layout dataset.Layout, samples iter.Seq2[dataset.Sample, error]) error {
	_, err := p.Output.Write(ctx, name+dataset.TarSuffix, func(w io.Writer) error {
		tar := dataset.NewTarWriter(w, layout)
		for sample, err := range samples {
			if err == nil {
				err = tar.Add(sample)
			}
			if err != nil {
				return err
			}
		}
		return tar.Close()
	})
	return err
}

func (p *Packer) writeFolder(ctx context.Context, name string, layout dataset.Layout, samples iter.Seq2[dataset.Sample, error]) error {
	var wishes []*files.Placement
	for sample, err := range samples {
		if err != nil {
			return err
		}
		for _, member := range layout.Members(sample) {
			staged, err := p.Output.Spool.Bytes(member.Data)
			if err != nil {
				return err
			}
			wishes = append(wishes, &files.Placement{File: staged, Name: name + "/" + member.Name, Owner: member.Name})
		}
		if len(wishes) >= filesAtOnce {
			if err := p.Output.Placer.Place(ctx, wishes); err != nil {
				return err
			}
			wishes = nil
		}
	}
	return p.Output.Placer.Place(ctx, wishes)
}

// removeStale deletes what an earlier packing of a shard wrote and this one did not: the shard
// in its other form, and the files of samples that have left it or changed their format.
func (p *Packer) removeStale(ctx context.Context, name string, layout dataset.Layout, samples []dataset.Sample) error {
	if _, err := p.Output.Store.Stat(ctx, name+dataset.ParquetSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var stale []string
	if p.Format == configs.DatasetFiles {
		stale = append(stale, name+dataset.TarSuffix)
	}
	for _, sample := range samples {
		kept := p.Format == configs.DatasetFiles && sample.Status == dataset.Success
		for _, ext := range []string{"jpg", "png", "gif", "webp", "avif", dataset.MetadataExt, dataset.CaptionExt} {
			if !kept || ext != sample.Ext && ext != dataset.MetadataExt && ext != dataset.CaptionExt {
				stale = append(stale, name+"/"+dataset.Key(sample.Row, layout.ShardSize)+"."+ext)
			}
		}
	}
	return p.Output.Placer.Remove(ctx, stale)
}

// imageSource finds the images of one shard: where they were committed or, if the
// shard has been packed before, in it.
type imageSource struct {
	output files.Output
	shard  string
	size   int

	tar     *dataset.Shard
	closers []func()
}

// samples yields the successful samples with their images, which were committed as loose.
func (s *imageSource) samples(ctx context.Context, samples []dataset.Sample, loose []string) iter.Seq2[dataset.Sample, error] {
	return func(yield func(dataset.Sample, error) bool) {
		var ahead [][]byte
		for _, sample := range samples {
			if sample.Status != dataset.Success {
				continue
			}
			if len(ahead) == 0 {
				ahead = s.output.ReadAhead(ctx, loose)
			}
			err := ctx.Err()
			if sample.Image = ahead[0]; err == nil && sample.Image == nil {
				sample.Image, err = s.image(ctx, &sample, loose[0])
			}
			ahead, loose = ahead[1:], loose[1:]
			if !yield(sample, err) {
				return
			}
		}
	}
}

func (s *imageSource) image(ctx context.Context, sample *dataset.Sample, loose string) ([]byte, error) {
	key := dataset.Key(sample.Row, s.size)
	data, err := s.output.Read(ctx, loose)
	if errors.Is(err, fs.ErrNotExist) && s.tar == nil {
		data, err = s.output.Read(ctx, s.shard+"/"+key+"."+sample.Ext)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.openTar(ctx); err == nil {
			data, _, err = s.tar.Image(key)
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, dataset.ErrNoImage) {
		err = fmt.Errorf("the shard has changed, and its sample %s is no longer there to be kept: put the shard back and run the same command again", key)
	}
	return data, err
}

func (s *imageSource) openTar(ctx context.Context) error {
	if s.tar != nil {
		return nil
	}
	path, release, err := s.output.Store.Local(ctx, s.shard+dataset.TarSuffix)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	s.closers = append(s.closers, func() { _ = file.Close() }, release)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		s.tar, err = dataset.OpenShard(file, size)
	}
	return err
}

func (s *imageSource) close() {
	for _, closer := range s.closers {
		closer()
	}
}

package shards

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/files"
)

// imageSource finds the images of one shard: loose, or in the shard as it was last packed.
type imageSource struct {
	output files.Output
	shard  string
	// tar is empty if the shard has none.
	tar   *dataset.Shard
	close func()
}

func openImageSource(ctx context.Context, output files.Output, shard string) (*imageSource, error) {
	source := &imageSource{output: output, shard: shard, tar: &dataset.Shard{}, close: func() {}}
	path, release, err := output.Store.Local(ctx, shard+dataset.TarSuffix)
	if err != nil {
		return source, ignoreMissing(err)
	}
	file, err := os.Open(path)
	if err != nil {
		release()
		return source, ignoreMissing(err)
	}
	source.close = func() {
		_ = file.Close() // It was only read.
		release()
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		source.tar, err = dataset.OpenShard(file, size)
	}
	if err != nil {
		source.close()
		return nil, err
	}
	return source, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// filesOf returns where a sample's image may be a file of its own.
func (i *imageSource) filesOf(s *sample) []string {
	return []string{s.output.Path, i.shard + "/" + s.key + "." + s.Ext}
}

// has reports whether read would find a sample's image.
func (i *imageSource) has(ctx context.Context, s *sample) (bool, error) {
	if i.tar.Size(s.key) == s.output.Bytes {
		return true, nil
	}
	for _, name := range i.filesOf(s) {
		info, err := i.output.Store.Stat(ctx, name)
		if err := ignoreMissing(err); err != nil {
			return false, err
		}
		if err == nil && info.Size() == s.output.Bytes {
			return true, nil
		}
	}
	return false, nil
}

// read returns a sample's image. The error is [dataset.ErrNoImage] if it is missing or cut.
func (i *imageSource) read(ctx context.Context, s *sample) ([]byte, error) {
	for _, name := range i.filesOf(s) {
		data, err := i.output.Read(ctx, name)
		if err := ignoreMissing(err); err != nil {
			return nil, err
		}
		if int64(len(data)) == s.output.Bytes {
			return data, nil
		}
	}
	if i.tar.Size(s.key) != s.output.Bytes {
		return nil, dataset.ErrNoImage
	}
	data, _, err := i.tar.Image(s.key)
	return data, err
}

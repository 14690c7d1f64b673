package shards

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/files"
)

// filesAtOnce is how many files of a shard's folder are published together.
const filesAtOnce = 4096

// writer writes the files of one shard.
type writer struct {
	*Packer
	name    string
	layout  dataset.Layout
	samples []sample

	// replaces is set once it is known that the old tar has an image that the job will no longer
	// have. Only then does the tar move to previous/, since shards are large and mostly just grow.
	replaces bool
	sizes    fileSizes
}

func (w *writer) write(ctx context.Context) error {
	tar, err := w.writeImages(ctx)
	if errors.Is(err, dataset.ErrNoImage) {
		_, err = w.queueMissing(ctx, w.name, w.samples)
		return errors.Join(err, errors.New("some of its samples have gone: the next run fetches them again"))
	}
	if err != nil {
		return err
	}
	// The old tar has been closed by now. Windows cannot replace a file that is open.
	if w.settings.Format != configs.DatasetFiles {
		if err := w.publish(ctx, dataset.TarSuffix, tar); err != nil {
			return err
		}
	}
	if err := w.removeStale(ctx); err != nil {
		return err
	}
	rows := make([]dataset.Sample, len(w.samples))
	for i, s := range w.samples {
		rows[i] = s.Sample
	}
	err = w.writeFile(ctx, dataset.ParquetSuffix, func(to io.Writer) error {
		return dataset.WriteParquet(to, w.layout, rows)
	})
	if err != nil {
		return err
	}
	return w.writeFile(ctx, dataset.StatsSuffix, func(to io.Writer) error {
		return dataset.WriteStats(to, rows, w.frontier.Job().Began, time.Now())
	})
}

func (w *writer) writeFile(ctx context.Context, suffix string, write func(io.Writer) error) error {
	staged, err := w.output.Spool.Write(write)
	if err != nil {
		return err
	}
	return w.publish(ctx, suffix, staged)
}

func (w *writer) publish(ctx context.Context, suffix string, staged files.Staged) error {
	publish := w.output.Publish
	if w.replaces {
		publish = w.previous.Replace
	}
	name, err := publish(ctx, w.name+suffix, staged)
	w.sizes[name] = staged.Size
	return err
}

// writeImages stages the shard's tar, or publishes its folder.
func (w *writer) writeImages(ctx context.Context) (tar files.Staged, err error) {
	source, err := openImageSource(ctx, w.output, w.name)
	if err != nil {
		return tar, err
	}
	defer source.close()
	if err := w.keepLeftOut(ctx, source); err != nil {
		return tar, err
	}
	if w.settings.Format == configs.DatasetFiles {
		return tar, w.writeFolder(ctx, source)
	}
	return w.output.Spool.Write(func(to io.Writer) error {
		archive := dataset.NewTarWriter(to, w.layout)
		if err := w.eachImage(ctx, source, archive.Add); err != nil {
			return err
		}
		return archive.Close()
	})
}

// keepLeftOut makes loose files of the images that are about to be left out of the shard.
func (w *writer) keepLeftOut(ctx context.Context, source *imageSource) error {
	var moves []files.Move
	for i := range w.samples {
		s := &w.samples[i]
		if !s.isLeftOut() || s.output.LeftOut || s.sharesImage {
			continue
		}
		if _, err := w.output.Store.Stat(ctx, s.output.Path); err == nil {
			continue
		}
		data, err := source.read(ctx, s)
		if err != nil {
			return err
		}
		staged, err := w.output.Spool.Bytes(data)
		if err != nil {
			return err
		}
		moves = append(moves, files.Move{File: staged, Name: s.output.Path})
	}
	return w.output.Store.Publish(ctx, moves)
}

// eachImage calls add for each successful sample, with its image.
func (w *writer) eachImage(ctx context.Context, source *imageSource, add func(dataset.Sample) error) error {
	var kept []*sample
	var loose []string
	for i := range w.samples {
		s := &w.samples[i]
		if s.Status == dataset.Success {
			kept, loose = append(kept, s), append(loose, s.output.Path)
		}
		w.replaces = w.replaces || s.output == nil && source.tar.Size(s.key) > 0
	}
	var ahead [][]byte
	for i, s := range kept {
		if len(ahead) == 0 {
			ahead = w.output.ReadAhead(ctx, loose[i:])
		}
		withImage, err := s.Sample, ctx.Err()
		withImage.Image, ahead = ahead[0], ahead[1:]
		if err == nil && int64(len(withImage.Image)) != s.output.Bytes {
			withImage.Image, err = source.read(ctx, s)
		} else if old, _, errOld := source.tar.Image(s.key); errOld == nil {
			w.replaces = w.replaces || !bytes.Equal(old, withImage.Image)
		}
		if err == nil {
			err = add(withImage)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeFolder(ctx context.Context, source *imageSource) error {
	var members []*files.Placement
	err := w.eachImage(ctx, source, func(s dataset.Sample) error {
		for _, member := range w.layout.Members(s) {
			staged, err := w.output.Spool.Bytes(member.Data)
			if err != nil {
				return err
			}
			members = append(members, &files.Placement{File: staged, Name: w.name + "/" + member.Name, Owner: member.Name})
		}
		if len(members) < filesAtOnce {
			return nil
		}
		full := members
		members = nil
		return w.placeMembers(ctx, full)
	})
	if err != nil {
		return err
	}
	return w.placeMembers(ctx, members)
}

func (w *writer) placeMembers(ctx context.Context, members []*files.Placement) error {
	var replaced []string
	err := w.output.Placer.PlaceOver(ctx, members, func(ctx context.Context, names []string) error {
		replaced = append(replaced, names...)
		return w.previous.BackUp(ctx, names)
	})
	if err != nil {
		return err
	}
	for _, member := range members {
		w.sizes[member.Name] = member.File.Size
	}
	return w.previous.Confirm(ctx, replaced)
}

// removeStale takes away what an earlier packing of the shard wrote and this one did not: the
// shard in its other form, and the files of samples that have left it or changed their format.
// What the job has nowhere else moves to previous/.
func (w *writer) removeStale(ctx context.Context) error {
	if _, err := w.output.Store.Stat(ctx, w.name+dataset.ParquetSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var redundant, lost []string
	addStale := func(name string, isRedundant bool) {
		switch _, written := w.sizes[name]; {
		case written:
		case isRedundant:
			redundant = append(redundant, name)
		default:
			lost = append(lost, name)
		}
	}
	addStale(w.name+dataset.TarSuffix, !w.replaces)
	for _, s := range w.samples {
		for _, ext := range []string{"jpg", "png", "gif", "webp", "avif", dataset.MetadataExt, dataset.CaptionExt} {
			isOwn := ext == s.Ext || ext == dataset.MetadataExt || ext == dataset.CaptionExt
			addStale(w.name+"/"+s.key+"."+ext, s.output != nil && isOwn)
		}
	}
	if err := w.previous.Retire(ctx, lost); err != nil {
		return err
	}
	return w.output.Placer.Remove(ctx, redundant)
}

package report

import (
	"archive/tar"
	"context"
	"encoding/base64"
	"html/template"
	"io"
	"os"
	"sync"

	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/manifest"
)

const (
	// An output up to smallEnough is its own thumbnail, and one above tooLarge gets none.
	smallEnough = 32 << 10
	tooLarge    = 16 << 20
	// thumbnailPixels is the most that making thumbnails holds at once.
	thumbnailPixels = 16_000_000
)

// Thumbnails returns a data URL for each picture, or "" where its file cannot be read:
// the report does without. If portable is set, it uses no codec of the system's.
func Thumbnails(ctx context.Context, store files.Store, pictures []Picture, portable bool) ([]template.URL, error) {
	processor, err := images.New(images.Options{
		Format: images.JPEG, Quality: 70, Fit: images.FitCover, MaxPixels: thumbnailPixels, PixelBudget: thumbnailPixels / 4,
		Portable: portable,
	})
	if err != nil {
		return nil, err
	}
	thumbnails := make([]template.URL, len(pictures))
	var group sync.WaitGroup
	const workers = 4
	for first := range min(workers, len(pictures)) {
		group.Go(func() {
			for i := first; i < len(pictures); i += workers {
				thumbnails[i], _ = thumbnail(ctx, store, processor, pictures[i].Smallest)
			}
		})
	}
	group.Wait()
	return thumbnails, ctx.Err()
}

func thumbnail(
	ctx context.Context, store files.Store, processor *images.Processor, output manifest.Output,
) (template.URL, error) {
	data, err := read(ctx, store, output)
	if err != nil {
		return "", err
	}
	format := output.Format
	if len(data) > smallEnough {
		result, err := processor.Process(ctx, data, []images.Size{{Width: 320, Height: 240}})
		if err != nil || len(result.Outputs[0].Data) > 2*smallEnough {
			return "", err
		}
		data, format = result.Outputs[0].Data, string(result.Outputs[0].Format)
	}
	if format == string(images.SVG) {
		format = "svg+xml" // in which an <img> runs no script and loads nothing
	}
	return template.URL("data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(data)), nil
}

func read(ctx context.Context, store files.Store, output manifest.Output) ([]byte, error) {
	path, release, err := store.Local(ctx, output.Path)
	if err != nil {
		return nil, err
	}
	defer release()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if output.Member == "" {
		return io.ReadAll(io.LimitReader(file, tooLarge))
	}
	for shard := tar.NewReader(file); ; {
		header, err := shard.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == output.Member {
			return io.ReadAll(io.LimitReader(shard, tooLarge))
		}
	}
}

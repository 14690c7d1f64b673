package main

import (
	"context"
	"path/filepath"
)

// formatJobs measure the other formats that are read, the weight of JPEG, and the codecs that are built in.
func formatJobs() []job {
	const (
		crawl = "$CRAWL -q -o $OUT -p images -i $LIST "
		sharp = "node $SHARP/sharp-formats.mjs $LIST $OUT "
	)
	return []job{
		{
			name: "tiff", title: "300 TIFF files → 256 px JPEG", input: formatSet("tiff", 300, 256), needs: imageTools(),
			sides: []side{
				{name: "crawl", command: crawl + "--size 256 --format jpeg --quality 85"},
				{name: "sharp", command: "node $SHARP/sharp-job.mjs $LIST $OUT 256", target: 1},
			},
		}, {
			name: "gif", title: "20 animated GIFs of 20 frames → 256 px GIF", input: formatSet("gif", 20, 256),
			needs: imageTools(),
			sides: []side{
				{name: "crawl", command: crawl + "--size 256"},
				{name: "sharp", command: sharp + "256 gif 0", target: 1},
			},
		}, {
			name: "jpeg-weight", title: "60 camera images → 800 px JPEG, against sharp's optimised tables",
			input: imageSet("camera", 60, 800), needs: imageTools(),
			sides: []side{
				{name: "crawl", command: crawl + "--size 800 --format jpeg --quality 85"},
				{name: "sharp", command: sharp + "800 jpeg 85"},
			},
			goals: func(ours, peer measure) []goal {
				return []goal{atMost("output", "%.2f MB", megabytes(ours.bytes), megabytes(peer.bytes))}
			},
		}, {
			name: "built-in-codecs", title: "1,500 web images → 256 px JPEG, without the system's codecs",
			input: imageSet("web", 1500, 256), needs: imageTools(),
			sides: []side{
				{name: "crawl", command: "env CRAWL_CODECS=portable " + crawl + "--size 256 --format jpeg --quality 85"},
				{name: "sharp", command: "node $SHARP/sharp-job.mjs $LIST $OUT 256"},
			},
		},
	}
}

// formatSet is [imageSet] for a set that make-formats.py builds.
func formatSet(set string, n int, sizes ...int) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		photos, err := l.imageSets(ctx)
		if err != nil {
			return workload{}, err
		}
		sets, err := l.cached("formats", func(dir string) error {
			script := filepath.Join(l.work, "make-formats.py")
			_, err := output(ctx, "/usr/bin/python3", script, filepath.Join(photos, "web"), dir) // which has python3-pil
			return err
		})
		if err != nil {
			return workload{}, err
		}
		return l.imageWorkload(ctx, filepath.Join(sets, set), n, sizes)
	}
}

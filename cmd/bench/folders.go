package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// folderJobs resize pictures that are on disk already.
func folderJobs() []job {
	sides := func(sizes string) []side {
		return []side{
			{name: "crawl", command: "$CRAWL -q -o $OUT -p images $WORK/photos --format jpeg --quality 85 --size " + sizes},
			{name: "sharp", command: "node $SHARP/sharp-folder.mjs $WORK/photos $OUT " + sizes, target: 2},
		}
	}
	return []job{
		{
			name: "folder", title: "A folder of 1,500 web images → 256 px JPEG",
			input: inFolder("web", 1500, 256), needs: imageTools(), goals: imageGoals, sides: sides("256"),
		}, {
			name: "folder-camera", title: "A folder of 60 camera images → 1600, 800 and 320 px JPEG",
			input: inFolder("camera", 60, 1600, 800, 320), needs: imageTools(), goals: imageGoals, sides: sides("1600,800,320"),
		},
	}
}

// inFolder is [imageSet] with the images copied into $WORK/photos.
func inFolder(set string, n int, sizes ...int) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		w, err := imageSet(set, n, sizes...)(ctx, l)
		if err != nil {
			return w, err
		}
		folder := filepath.Join(l.work, "photos")
		_, err = output(ctx, "install", "-m", "644", filepath.Join(l.work, "sharp-folder.mjs"), l.sharp())
		if err := errors.Join(err, emptyFolder(folder)); err != nil {
			return w, err
		}
		for _, url := range w.urls {
			data, err := os.ReadFile(filepath.Join(l.cache, "images", set, path.Base(url)))
			if err == nil {
				err = os.WriteFile(filepath.Join(folder, path.Base(url)), data, 0o644)
			}
			if err != nil {
				return w, fmt.Errorf("filling the folder: %w", err)
			}
		}
		return w, nil
	}
}

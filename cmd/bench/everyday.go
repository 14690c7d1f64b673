package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const rustFolder = "/usr/share/doc/rust-doc/html"

// everydayJobs time what people otherwise use curl, wget and lychee for.
func everydayJobs() []job {
	const offline = " --offline --no-progress --format compact --output $OUT/lychee.txt --root-dir "
	return []job{
		{
			name: "get", title: "One 4 KiB file into the current folder",
			input: oneSmallFile, needs: []tool{program("curl", "curl")},
			sides: []side{
				{name: "crawl", command: "$CRAWL get -q $SITE"},
				{name: "curl", command: "curl -q --silent --fail --remote-name $SITE"},
			},
			goals: func(ours, peer measure) []goal {
				return []goal{atMost("longer than curl", "%.0f ms", 1000*(ours.wall-peer.wall).Seconds(), 20)}
			},
		}, {
			name: "check-folder", title: "Check the Rust manual's folder; only crawl checks anchors",
			input: checkedFolder, needs: []tool{debian("rust-doc"), lychee()},
			sides: []side{
				{
					name: "crawl", tolerated: 3,
					command: "$CRAWL -q -o $OUT -p check --outside=false --base-url https://rust.example/ " + rustFolder,
				},
				{name: "lychee", command: "$LYCHEE" + offline + rustFolder + " " + rustFolder + "/", tolerated: 2, target: 2},
			},
		}, {
			name: "mirror", title: "Mirror the Python manual",
			input: manual("python", "/usr/share/doc/python3-doc/html", mirroredPages),
			needs: []tool{debian("python3-doc"), program("wget", "wget")},
			sides: []side{
				{name: "crawl", command: "$CRAWL -q -o $OUT -p mirror --include $SITE* $SEED", tolerated: 3},
				{name: "wget", command: "wget --no-config --quiet -m -k -E -p -np -P mirror $SEED", tolerated: 8, target: 2},
			},
		},
	}
}

// lychee is not in Debian.
func lychee() tool {
	t := program("lychee", "lychee")
	t.probe = func(l *lab) []string { return []string{l.lychee(), "--version"} }
	t.install = func(ctx context.Context, l *lab) error {
		prefix := filepath.Dir(filepath.Dir(l.lychee()))
		if _, err := output(ctx, "micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "lychee"); err != nil {
			return fmt.Errorf("put lychee or micromamba on the PATH: %w", err)
		}
		return nil
	}
	return t
}

// lychee returns the program on the PATH, or else where it is installed in the cache.
func (l *lab) lychee() string {
	if path, err := exec.LookPath("lychee"); err == nil {
		return path
	}
	return filepath.Join(l.cache, "lychee/bin/lychee")
}

// oneSmallFile has the file's URL as $SITE.
func oneSmallFile(ctx context.Context, l *lab) (workload, error) {
	w, err := randomFiles(1, 4<<10, 4<<10)(ctx, l)
	if err == nil {
		w.site = w.urls[0]
	}
	return w, err
}

// checkedFolder expects a side's report to name a link that is broken in Debian's Rust manual.
func checkedFolder(context.Context, *lab) (workload, error) {
	const knownBroken = "cargo-check.html"
	return workload{check: func(_ context.Context, out string, m *measure) error {
		for _, name := range []string{"broken-links.jsonl", "lychee.txt"} {
			report, _ := os.ReadFile(filepath.Join(out, name)) // each side writes only one of them
			if strings.Contains(string(report), knownBroken) {
				m.count, m.unit = strings.Count(string(report), "\n"), "lines of findings"
				return nil
			}
		}
		return fmt.Errorf("the broken link to %s was not found", knownBroken)
	}}, nil
}

// mirroredPages expects a page under mirror/ for each of the manual's.
func mirroredPages(pages []manualPage) (workload, error) {
	return workload{check: func(_ context.Context, out string, m *measure) error {
		m.unit = "pages"
		err := filepath.WalkDir(filepath.Join(out, "mirror"), func(path string, _ os.DirEntry, err error) error {
			if filepath.Ext(path) == ".html" {
				m.count++
			}
			return err
		})
		if err == nil && m.count < len(pages) {
			err = fmt.Errorf("mirrored %d pages, not %d", m.count, len(pages))
		}
		return err
	}}, nil
}

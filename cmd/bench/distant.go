package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// distantDelay is how long far-web takes to answer each request.
const distantDelay = 80 * time.Millisecond

// distantJobs run every side with its default settings against far-web.mjs, which speaks HTTP/2 with 100 streams.
func distantJobs() []job {
	const (
		certificate = " $WORK/" + certificateFile
		trusting    = " --ca-cert" + certificate
		workers     = 8
		smallFiles  = 1500
	)
	node := program("nodejs", "node")
	site := func(name, title, pkg string, target float64) job {
		return job{
			name: "far-" + name, title: "Save " + title + ", 80 ms away",
			input: distant(manual(name, "/usr/share/doc/"+pkg+"/html", savedPages), 0),
			needs: []tool{node, debian(pkg), program("wget2", "wget2")},
			sides: []side{
				{name: "crawl", command: "$CRAWL -q -o $OUT --include $SITE* $SEED" + trusting, tolerated: 3},
				{
					name: "wget2", tolerated: 8, target: target,
					command: "wget2 --quiet --recursive --level=inf --no-parent $SEED --ca-certificate" + certificate,
				},
			},
		}
	}
	return []job{
		{
			name: "far-list", title: "Download 1,500 web images, 80 ms away",
			input: distant(downloadedImages, 0), needs: append(imageTools(), program("curl", "curl")),
			sides: []side{
				{name: "crawl", command: download + trusting},
				{name: "curl", command: serialCurl + " --parallel --cacert" + certificate, target: 1.3},
			},
		}, {
			name: "far-256", title: "1,500 web images → 256 px JPEG, 80 ms away",
			input: distant(withDistantSharp(imageSet("web", 1500, 256)), 0), needs: imageTools(),
			sides: []side{
				{name: "crawl", command: "$CRAWL -q -o $OUT -p images -i $LIST --size 256 --format jpeg --quality 85" + trusting},
				{
					name: "sharp, 32 at once", target: 2,
					command: "env NODE_EXTRA_CA_CERTS=$WORK/" + certificateFile + " node $SHARP/sharp-far.mjs $LIST $OUT 256",
				},
			},
		},
		site("postgresql", "the PostgreSQL manual", "postgresql-doc-15", 0.5),
		site("rust", "the Rust manual", "rust-doc", 0.6),
		{
			name: "far-small", title: "1,500 files from a host with 8 workers, 80 ms away",
			input: distant(randomFiles(smallFiles, 1<<10, 16<<10), workers), needs: []tool{node},
			sides: []side{{name: "crawl", command: download + trusting}},
			goals: func(ours, _ measure) []goal {
				best := smallFiles * distantDelay / workers
				return []goal{
					atMost("mean requests open", "%.1f", ours.meanOpen, 14),
					atLeast("share of the host's best speed", "%.0f%%", 100*best.Seconds()/ours.wall.Seconds(), 90),
				}
			},
		},
	}
}

// downloadedImages expects the web images, byte for byte.
func downloadedImages(ctx context.Context, l *lab) (workload, error) {
	w, err := imageSet("web", 1500)(ctx, l)
	if err != nil {
		return workload{}, err
	}
	paths := make([]string, len(w.urls))
	for i, url := range w.urls {
		paths[i] = filepath.Join(l.work, "www", strings.TrimPrefix(url, l.origins[plain]))
	}
	want, err := readContents(paths)
	return workload{urls: w.urls, check: want.checkSaved}, err
}

// withDistantSharp also writes a copy of the sharp script that uses TLS, with 32 requests at once.
func withDistantSharp(images input) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		script, err := os.ReadFile(filepath.Join(l.scripts, "sharp-job.mjs"))
		if err != nil {
			return workload{}, err
		}
		changed := strings.NewReplacer(`"node:http"`, `"node:https"`, "length: 6", "length: 32").Replace(string(script))
		if !strings.Contains(changed, "length: 32") {
			return workload{}, errors.New("sharp-job.mjs no longer sets its concurrency as expected")
		}
		if err := os.WriteFile(filepath.Join(l.sharp(), "sharp-far.mjs"), []byte(changed), 0o644); err != nil {
			return workload{}, err
		}
		return images(ctx, l)
	}
}

// distant serves an input from a fresh far-web in place of nginx. With workers above 0, it works on only so many
// requests at once.
func distant(near input, workers int) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		w, err := near(ctx, l)
		if err != nil {
			return workload{}, err
		}
		origin, stop, err := l.startFarWeb(ctx, workers)
		if err != nil {
			return workload{}, err
		}
		w.site = strings.Replace(w.site, l.origins[plain], origin, 1)
		for i, url := range w.urls {
			w.urls[i] = strings.Replace(url, l.origins[plain], origin, 1)
		}
		check := w.check
		w.close = stop
		w.check = func(ctx context.Context, out string, m *measure) (err error) {
			m.meanOpen, err = meanOpen(origin)
			if err != nil {
				return err
			}
			return check(ctx, out, m)
		}
		return w, nil
	}
}

func (l *lab) startFarWeb(ctx context.Context, workers int) (origin string, stop func(), err error) {
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	server := exec.CommandContext(ctx, "node", filepath.Join(l.scripts, "far-web.mjs"),
		"www", strconv.Itoa(port), keyFile, certificateFile, fmt.Sprint(distantDelay.Milliseconds()))
	if workers > 0 {
		server.Args = append(server.Args, strconv.Itoa(workers))
	}
	server.Dir, server.Stderr = l.work, os.Stderr
	stop, err = background(server)
	if err != nil {
		return "", nil, err
	}
	origin = fmt.Sprintf("https://127.0.0.1:%d", port)
	err = poll(ctx, 10*time.Second, func() bool {
		_, err := meanOpen(origin)
		return err == nil
	})
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("far-web did not start: %w", err)
	}
	return origin, stop, nil
}

// meanOpen asks far-web how many requests it has had open on average.
func meanOpen(origin string) (float64, error) {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport}).Get(origin + "/.stats")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var stats struct{ MeanOpen float64 }
	err = json.NewDecoder(response.Body).Decode(&stats)
	return stats.MeanOpen, err
}

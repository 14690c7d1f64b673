package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// publishFiles serves the first n files of dir and returns their paths and URLs.
func (l *lab) publishFiles(dir string, n int) (paths, urls []string, err error) {
	base, err := l.publish(filepath.Base(dir), dir)
	if err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) < n {
		return nil, nil, errors.Join(err, fmt.Errorf("%s has fewer than %d files; delete it to have it rebuilt", dir, n))
	}
	for _, entry := range entries[:n] {
		paths, urls = append(paths, filepath.Join(dir, entry.Name())), append(urls, base+entry.Name())
	}
	return paths, urls, err
}

// randomFiles is a list of n files of noise, with sizes spread evenly over a range.
func randomFiles(n int, smallest, largest int64) input {
	build := func(dir string) error {
		noise := rand.NewChaCha8([32]byte{})
		for i := range n {
			file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%05d.bin", i)))
			if err != nil {
				return err
			}
			_, err = io.CopyN(file, noise, smallest+rand.New(noise).Int64N(largest-smallest+1))
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		return nil
	}
	return func(_ context.Context, l *lab) (workload, error) {
		dir, err := l.cached(fmt.Sprintf("files-%d-%d-%d", n, smallest, largest), build)
		if err != nil {
			return workload{}, err
		}
		paths, urls, err := l.publishFiles(dir, n)
		if err != nil {
			return workload{}, err
		}
		want, err := readContents(paths)
		return workload{urls: urls, check: want.checkSaved}, err
	}
}

// unevenWeb starts a fresh copy of the server, whose counts are then the run's own.
func unevenWeb(ctx context.Context, l *lab) (workload, error) {
	const files, repeats = 1200, 1000 // a file is its path, repeated
	port, err := freePort()
	if err != nil {
		return workload{}, err
	}
	server := exec.CommandContext(ctx, "python3", filepath.Join(l.scripts, "uneven-web"), strconv.Itoa(port))
	server.Stderr = os.Stderr
	list, err := server.StdoutPipe()
	if err != nil {
		return workload{}, err
	}
	var w workload
	w.close, err = background(server)
	if err != nil {
		return workload{}, err
	}
	want := contents{}
	for lines := bufio.NewScanner(list); len(w.urls) < files; {
		if !lines.Scan() {
			w.close()
			return workload{}, errors.New("uneven-web ended before it had listed its files")
		}
		_, name, _ := strings.Cut(lines.Text(), "/f/")
		want[fingerprintText(strings.Repeat("/f/"+name, repeats))]++
		w.urls = append(w.urls, lines.Text())
	}
	w.check = func(ctx context.Context, out string, m *measure) error {
		origin, _, _ := strings.Cut(w.urls[0], "/f/")
		body, err := get(ctx, origin+"/stats")
		if err != nil {
			return err
		}
		var stats struct{ Refused int }
		if err := json.Unmarshal(body, &stats); err != nil {
			return err
		}
		m.refusals = stats.Refused
		return want.checkSaved(ctx, out, m)
	}
	return w, nil
}

// arrivals is where nginx logs the time of each request for a tiny file.
func (l *lab) arrivals() string { return filepath.Join(l.work, "arrivals.log") }

// tinyFiles is a list of n files that nginx makes up, which also times the first request.
func tinyFiles(n int) input {
	return func(_ context.Context, l *lab) (workload, error) {
		w, want := workload{}, make(contents, n)
		for i := range n {
			path := fmt.Sprintf("/tiny/%07d.txt", i)
			w.urls = append(w.urls, l.origins[plain]+path)
			want[fingerprintText(path)]++
		}
		w.check = func(ctx context.Context, out string, m *measure) error {
			if err := want.checkSaved(ctx, out, m); err != nil {
				return err
			}
			logged, err := os.Open(l.arrivals())
			if err != nil {
				return err
			}
			defer logged.Close()
			var seconds, milliseconds int64
			_, err = fmt.Fscanf(logged, "%d.%d", &seconds, &milliseconds)
			m.firstRequest = time.UnixMilli(1000*seconds + milliseconds).Sub(m.start)
			return err
		}
		return w, os.Truncate(l.arrivals(), 0)
	}
}

// halfFetched is tinyFiles after a first run that was killed halfway.
func halfFetched(n int) input {
	const lineBytes = len("1800000000.000\n")
	return func(ctx context.Context, l *lab) (workload, error) {
		w, err := tinyFiles(n)(ctx, l)
		w.before = func(ctx context.Context, cmd *exec.Cmd) error {
			cmd.Stderr = os.Stderr
			if err := cmd.Start(); err != nil {
				return err
			}
			running, ended := context.WithCancel(ctx)
			go func() {
				_ = cmd.Wait()
				ended()
			}()
			err := poll(running, time.Hour, func() bool {
				info, err := os.Stat(l.arrivals())
				return err == nil && info.Size() >= int64(n/2*lineBytes)
			})
			_ = cmd.Process.Kill()
			<-running.Done()
			if err != nil {
				return errors.New("the first run did not get halfway")
			}
			// The ping keeps the dead run's last requests out of the fresh log.
			return errors.Join(l.ping(ctx), os.Truncate(l.arrivals(), 0))
		}
		return w, err
	}
}

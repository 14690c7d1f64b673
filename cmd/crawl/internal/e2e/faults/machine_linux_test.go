package faults_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// smallDisk returns a directory whose output folder is a disk of its own, and a function that resizes that.
func smallDisk(t *testing.T, size string) (*e2e.Dir, func(size string)) {
	d := e2e.NewDir(t)
	out := filepath.Join(d.Path, e2e.Out)
	if err := os.Mkdir(out, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := unix.Mount("tmpfs", out, "tmpfs", 0, "size="+size); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(out, unix.MNT_DETACH) })
	return d, func(size string) {
		if err := unix.Mount("tmpfs", out, "tmpfs", unix.MS_REMOUNT, "size="+size); err != nil {
			t.Fatal(err)
		}
	}
}

func sized(size int) http.HandlerFunc { return e2e.Serve("", strings.Repeat("x", size)) }

func TestAFullDiskStopsTheJobAndFailsNoURL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		size, count int
		flags       []string
	}{
		"small files":        {50_000, 200, []string{"--min-free-disk", "none"}},
		"small files, floor": {50_000, 200, []string{"--min-free-disk", "3MB"}},
		"large files":        {5_000_000, 2, []string{"--min-free-disk", "none"}},
		"large files, floor": {5_000_000, 2, nil},
		"the state itself":   {0, 3000, []string{"--min-free-disk", "none"}},
		"archive":            {50_000, 200, []string{"--min-free-disk", "none", "--warc"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := e2e.NewServer(t, e2e.Routes{"*": sized(c.size)})
			d, resize := smallDisk(t, map[bool]string{true: "600k", false: "6m"}[c.size == 0])
			d.Write("urls.txt", s.List("/%d", c.count))
			args := append([]string{"-p", "download", "urls.txt"}, c.flags...)
			d.Run(1, args...).Says("no room left")
			resize("100m")
			d.Run(0, args...)
			sums := map[string]int{}
			for _, sum := range d.Tree("files") {
				sums[sum]++
			}
			if len(sums) != 1 || sums[d.Manifest()[s.URL+"/0"].SHA256] != c.count {
				t.Errorf("the files are %v", sums)
			}
		})
	}
}

func TestASmallJobFitsOnASmallDisk(t *testing.T) {
	t.Parallel()
	d, _ := smallDisk(t, "8m")
	d.Run(0, "-p", "download", e2e.NewServer(t, e2e.Routes{"*": sized(3_000_000)}).URL)
}

func TestAnEndlessDownloadEndsAtTheFloor(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	}})
	d, _ := smallDisk(t, "32m")
	d.Run(1, "-p", "download", s.URL).Says("--min-free-disk")
}

// withFiles starts the command under a limit on open files.
func withFiles(d *e2e.Dir, limit int, args ...string) *e2e.Process {
	p := d.Command(args...)
	p.Cmd.Path, p.Cmd.Args = "/bin/sh", append([]string{"sh", "-c",
		"ulimit -n " + strconv.Itoa(limit) + ` && exec "$0" "$@"`}, p.Cmd.Args...)
	return p.Start()
}

func TestALowLimitOnOpenFilesLowersConcurrency(t *testing.T) {
	t.Parallel()
	list := ""
	for i := range 80 {
		list += e2e.NewServer(t, e2e.Routes{"*": sized(i % 8 / 7 * 1_100_000)}).List("/"+strconv.Itoa(i)+"-%d", 3)
	}
	for _, limit := range []int{24, 64} {
		d := e2e.NewDir(t)
		d.Write("urls.txt", list)
		withFiles(d, limit, "-p", "download", "-j", "200", "--retries", "0", "urls.txt").Expect(0).Says("ulimit -n")
		if n := len(d.Tree("files")); n != 240 {
			t.Errorf("%d files under a limit of %d", n, limit)
		}
	}
}

func TestTooFewOpenFilesToStartIsSaidSo(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
	for limit := 8; limit < 18; limit++ {
		d := e2e.NewDir(t)
		if p := withFiles(d, limit, s.URL).Wait(); p.Code != 0 {
			if last := p.Stderr[strings.LastIndex(p.Stderr, "crawl: ")+1:]; p.Code != 1 ||
				!strings.Contains(last, "open files") {
				t.Errorf("under a limit of %d the exit code is %d: %s", limit, p.Code, p.Stderr)
			}
			d.Run(0, s.URL)
		}
		d.Saved(s.URL+"/", "/")
	}
}

func TestRunningOutOfFilesWhileSavingFailsNoURL(t *testing.T) {
	t.Parallel()
	gate := e2e.NewGate()
	s, d := e2e.NewServer(t, e2e.Routes{"*": gate.Before(e2e.Echo)}), e2e.NewDir(t)
	p := d.Start("-p", "download", s.URL+"/a")
	<-gate.Arrived
	if err := unix.Prlimit(p.Cmd.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: 3}, nil); err != nil {
		t.Fatal(err)
	}
	gate.Open()
	p.Expect(1).Says("ulimit -n")
	d.Run(0, "-p", "download", s.URL+"/a")
	d.Saved(s.URL+"/a", "/a")
}

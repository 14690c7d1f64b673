// Package crashes remembers the images that have crashed the program, as a fault in a
// system codec does, so that the next run can leave them alone.
//
// The goroutine that works on an image carries its digest as a label, which the runtime
// prints in its crash report. So only the image that was at fault is named, and a kill or
// a power cut, which leave no report, name none.
package crashes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"strings"
)

const (
	// latestFile takes the report of this run, and reportFolder keeps those that name an image, under its digest.
	latestFile   = "crash.txt"
	reportFolder = "crashes"
	reportSuffix = ".txt"
	label        = "image"
	showLabels   = ",tracebacklabels=1"
)

// Guard is one run's watch for crashes. A nil Guard watches for none.
type Guard struct {
	// Others, if set, is Report for the crashes of other processes that serve the same job.
	Others func(ctx context.Context, digest string) string

	dir     string
	reports map[string]bool
}

// Open reads what earlier runs have left in a job's state folder, and has the process report
// its own crash there. A process has room for one open Guard.
func Open(dir string) (*Guard, error) {
	g := &Guard{dir: dir, reports: map[string]bool{}}
	latest := filepath.Join(dir, latestFile)
	if digest, _ := Latest(dir); digest != "" {
		if err := os.MkdirAll(filepath.Join(dir, reportFolder), 0o777); err != nil {
			return nil, err
		}
		if err := os.Rename(latest, g.path(digest)); err != nil {
			return nil, err
		}
	}
	kept, err := os.ReadDir(filepath.Join(dir, reportFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range kept {
		g.reports[strings.TrimSuffix(entry.Name(), reportSuffix)] = true
	}

	file, err := os.Create(latest)
	if err != nil {
		return nil, err
	}
	defer file.Close() // the runtime keeps a copy
	// The runtime reads this variable again when it is set. A go:debug line does not take the setting.
	if err := os.Setenv("GODEBUG", strings.TrimSuffix(os.Getenv("GODEBUG"), showLabels)+showLabels); err != nil {
		return nil, err
	}
	return g, debug.SetCrashOutput(file, debug.CrashOptions{})
}

// Latest returns the report of the last process that had a Guard in dir, with the digest
// of the image that crashed it. The digest is "" if none did.
func Latest(dir string) (digest string, report []byte) {
	report, _ = os.ReadFile(filepath.Join(dir, latestFile)) // no report blames no image
	if len(report) == 0 {
		return "", nil
	}
	return culprit(string(report)), report
}

// culprit returns the digest on the goroutine that crashed, which is the first in a report, or "".
func culprit(report string) string {
	// A signal from outside, such as Ctrl-\ or a watchdog's kill -ABRT, strikes whatever is running.
	if regexp.MustCompile(`^(SIGQUIT|SIG.*\nPC=\S+ m=\d+ sigcode=0\b)`).MatchString(report) {
		return ""
	}
	header := regexp.MustCompile(`(?m)^goroutine \d+ .*`).FindString(report)
	if match := regexp.MustCompile(label + `\W+([0-9a-f]{64})`).FindStringSubmatch(header); match != nil {
		return match[1]
	}
	return ""
}

// Name returns where in a job's state folder the report on an image is kept.
func Name(digest string) string { return reportFolder + "/" + digest + reportSuffix }

func (g *Guard) path(digest string) string { return filepath.Join(g.dir, Name(digest)) }

// Report returns the path of the report of the crash that an image caused, or "". A digest is a SHA-256 in hex.
func (g *Guard) Report(ctx context.Context, digest string) string {
	switch {
	case g == nil:
	case g.reports[digest]:
		return g.path(digest)
	case g.Others != nil:
		return g.Others(ctx, digest)
	}
	return ""
}

// Do runs work, and blames a crash in it, or in a goroutine that it starts, on the image with this digest.
func (g *Guard) Do(ctx context.Context, digest string, work func(context.Context)) {
	pprof.Do(ctx, pprof.Labels(label, digest), work)
}

// Close ends the watch.
func (g *Guard) Close() error {
	if g == nil {
		return nil
	}
	return errors.Join(debug.SetCrashOutput(nil, debug.CrashOptions{}), os.Remove(filepath.Join(g.dir, latestFile)))
}

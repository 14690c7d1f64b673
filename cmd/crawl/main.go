// Crawl is a concurrent web crawler and downloader. Run crawl --help for its
// commands and flags.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// The exit codes.
const (
	exitDone        = 0
	exitFatal       = 1
	exitUsage       = 2
	exitFellShort   = 3
	exitInterrupted = 130
)

// These errors only choose the exit code. The summary has already told the user why.
var (
	errFellShort   = errors.New("the job fell short")
	errInterrupted = errors.New("interrupted")
)

func main() {
	collectLess()
	// The job must go on if the program that reads its output, such as head, exits.
	signal.Ignore(syscall.SIGPIPE)
	// net/http reports servers that misbehave to the standard logger. The URL's failure says that already.
	log.SetOutput(io.Discard)

	a := &app{stdout: display.NewWriter(os.Stdout), reword: flagWording()}
	root := a.rootCommand()
	err := checkDashes(root, os.Args[1:])
	if err == nil {
		err = root.ExecuteContext(context.Background())
	}
	err = cmp.Or(err, a.stdout.Err())
	code := exitCode(err)
	if code == exitFatal || code == exitUsage {
		a.report(err)
	}
	os.Exit(code)
}

func exitCode(err error) int {
	_, badProfile := errors.AsType[*configs.Error](err)
	_, badUsage := errors.AsType[*crawler.UsageError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errInterrupted), errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errFellShort):
		return exitFellShort
	case badProfile, badUsage:
		return exitUsage
	}
	return exitFatal
}

// usagef returns an error that exits with exitUsage.
func usagef(format string, args ...any) error {
	return &crawler.UsageError{Err: fmt.Errorf(format, args...)}
}

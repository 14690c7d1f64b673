package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

func (a *app) getCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [-O FILE|-] URL...",
		Short: "Save files into the current folder, or write them to standard output",
		Long: "Save files into the current folder, and leave nothing else there. Run the same command again to\n" +
			"continue after a cut. A different file of the same name is not replaced, and the exit code is then 3.",
	}
	var options crawler.GetOptions
	flags := cmd.Flags()
	flags.StringVarP(&options.Path, "output-file", "O", "", "save as this `FILE`, or in this folder; - is standard output")
	flags.BoolVar(&options.Overwrite, "overwrite", false, "replace a different file of the same name")
	flags.StringVar(&options.Checksum, "checksum", "", "the `DIGEST` that the file must have, such as sha256=9f86…")
	settings := addOverrides(cmd, "checksums", "per-host", "limit-rate", "timeout", "stall-timeout", "retries",
		"max-download", "min-free-disk", "header", "user", "user-agent", "netrc", "cookies", "proxy", "ca-cert",
		"insecure", "allow-private")
	settings.profileName = string(configs.KindDownload)

	cmd.RunE = func(cmd *cobra.Command, urls []string) error {
		if len(urls) == 0 {
			return usagef("usage: %s", cmd.UseLine())
		}
		p, err := settings.profile(urls)
		if err != nil {
			return err
		}
		if options.Path == "-" || options.Path == "/dev/stdout" {
			options.Writer = os.Stdout
		}
		getter, err := crawler.NewGetter(p, options, crawler.WithLogger(a.console.Log))
		if err != nil {
			return err
		}
		ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer release()
		stopWatching := func() {}
		if options.Writer == nil || !term.IsTerminal(int(os.Stdout.Fd())) { // a bar would be drawn over the text
			stopWatching = a.console.Watch(getter.Progress)
		}
		results, err := getter.Run(ctx)
		stopWatching()
		if err != nil {
			return err
		}
		return a.concludeGet(results)
	}
	return cmd
}

// concludeGet says what became of each URL, and returns the error that gives the exit code.
func (a *app) concludeGet(results []crawler.GetResult) error {
	for _, result := range results {
		switch {
		case errors.Is(result.Err, syscall.EPIPE): // the reader, such as head, has all that it wants
			return nil
		case errors.Is(result.Err, crawler.ErrExists):
			a.report(fmt.Errorf("%w; --overwrite replaces it, and -O gives another name", result.Err))
		case result.Err != nil:
			a.report(fmt.Errorf("%s: %w", result.URL, result.Err))
		case a.quiet || result.Path == "":
		case result.Unchanged:
			fmt.Fprintf(a.stdout, "%s is already there (%s)\n", display.Line(result.Path), display.Size(result.Bytes))
		default:
			fmt.Fprintf(a.stdout, "Saved %s (%s)\n", display.Line(result.Path), display.Size(result.Bytes))
		}
	}
	if slices.ContainsFunc(results, func(result crawler.GetResult) bool { return result.Err != nil }) {
		return errFellShort
	}
	return nil
}

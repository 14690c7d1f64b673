package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// retryFlags are the flags that a retry takes: those that do not change what a job makes.
func retryFlags() []string {
	return append(placeFlags(), "accept-changes", "input", "metrics",
		"concurrency", "per-host", "delay", "limit-rate", "timeout", "stall-timeout", "retries",
		"discover-concurrency", "process-concurrency", "max-pages", "max-time", "max-failures", "min-free-disk",
		"header", "user", "user-agent", "netrc", "cookies", "proxy", "ca-cert")
}

func (a *app) retryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry",
		Short: "Try a job's failures again, and bring its outputs up to date",
		Long: "Try a job's failures again with the settings of its latest run, and bring its outputs up to date.\n" +
			"No seed is added: -i names a list only for the headers or logins in it.",
		Example: "  crawl retry\n  crawl retry --cause timeout,http-503 --host cdn.example.com --timeout 10m",
		Args:    exactArgs(0),
	}
	var which crawler.Retry
	cmd.Flags().StringSliceVar(&which.Causes, "cause", nil,
		"only failures with this `CAUSE`, as summaries name it; may be repeated")
	cmd.Flags().StringSliceVar(&which.Hosts, "host", nil, "only failures on this `HOST`; may be repeated")
	anonymous := cmd.Flags().Bool("without-secrets", false,
		"go on without the headers, logins or proxy that were not stored")
	overrides := addOverrides(cmd, retryFlags()...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		given, err := overrides.profile(nil)
		if err != nil {
			return err
		}
		p, withheld, err := crawler.StoredProfile(cmd.Context(), given)
		if err != nil {
			return err
		}
		withheld = slices.DeleteFunc(withheld, func(secret string) bool { return supplies(given, secret) })
		if len(withheld) > 0 && !*anonymous {
			return usagef("the job ran with secrets, which are never stored (%s): give them again with -H, --user or "+
				"--proxy, or add --without-secrets",
				strings.Join(withheld, "; "))
		}
		p.Limits.MaxPages, p.Limits.MaxTime, p.Metrics = 0, 0, "" // these applied to the earlier run only
		if err := overrides.apply(p); err != nil {
			return err
		}
		err = a.runJob(cmd.Context(), p, func(options ...crawler.Option) (*crawler.Job, error) {
			return crawler.NewRetry(p, which, options...)
		})
		if errors.Is(err, crawler.ErrNothingToRetry) {
			return a.nothingToRetry(cmd.Context(), p)
		}
		return err
	}
	return cmd
}

// supplies reports whether the flags in given replace a secret, which is written "key: value".
func supplies(given *configs.Profile, secret string) bool {
	key, value, _ := strings.Cut(secret, ": ")
	switch {
	case strings.HasPrefix(key, "http.proxy"):
		return !given.HTTP.Proxy.IsZero()
	case strings.HasPrefix(key, "http.user"):
		return len(given.HTTP.User) > 0 || given.HTTP.Netrc
	case strings.Contains(key, "headers"):
		return slices.ContainsFunc(given.HTTP.Headers, func(h configs.Header) bool {
			return strings.Contains(" "+strings.ToLower(value), " "+strings.ToLower(h.Name)+": ")
		})
	}
	return true // the cluster's password, without which the job could not have been read
}

func (a *app) nothingToRetry(ctx context.Context, p *configs.Profile) error {
	status, err := crawler.StatusOf(ctx, p)
	if err != nil || a.quiet {
		return err
	}
	var causes []string
	for _, group := range status.Failures {
		causes = append(causes, fmt.Sprintf("%s (%d)", group.Cause, group.Count))
	}
	if len(causes) == 0 {
		fmt.Fprintln(a.stdout, "Nothing to retry: no URL has failed.")
	} else {
		fmt.Fprintf(a.stdout, "Nothing to retry: no URL that can be asked for again matches. The failures are %s.\n",
			display.Line(strings.Join(causes, ", ")))
	}
	return nil
}

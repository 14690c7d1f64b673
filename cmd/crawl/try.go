package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/manifest"
)

func (a *app) profileTryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "try PROFILE [URL|FILE]",
		Short: "Fetch one page and print what would be extracted and followed",
		Long: "Fetch one page, or read a saved one, and print what each field matches and what would be followed.\n" +
			"One detail page and one next page are fetched too. The default is the first seed. Nothing is saved.\n" +
			"The exit code is 3 if the page failed or was skipped.\n" + flagsApply,
		Args: argsBetween(1, 2),
	}
	overrides := addOverrides(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		overrides.profileName = args[0]
		p, err := overrides.profile(nil)
		if err != nil {
			return err
		}
		// Catching the signal lets the trial remove its temporary folder.
		ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer release()
		trial, err := crawler.Try(ctx, p, append(args, "")[1])
		if err != nil {
			return err
		}
		display.Trial(a.prose(), trial, p.Extract)
		if trial.Status != manifest.Done {
			return errFellShort
		}
		return nil
	}
	return cmd
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [URL]",
		Short: "Show what the last refresh changed, in Markdown, text and items",
		Args:  argsBetween(0, 1),
	}
	return onJob(cmd, func(where *configs.Profile, args []string) error {
		url := ""
		if len(args) == 1 {
			url = args[0]
		}
		changed, err := crawler.Diff(cmd.Context(), where, url, a.stdout)
		if err == nil && changed == 0 && !a.quiet {
			fmt.Fprintln(a.stdout, "The last refresh found no change.")
		}
		return err
	})
}

package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// placeFlags are the flags that say where a job is.
func placeFlags() []string { return []string{"output", "state", "cluster"} }

// onJob makes cmd a command on the job that its flags point to.
func onJob(cmd *cobra.Command, run func(where *configs.Profile, args []string) error) *cobra.Command {
	place := addOverrides(cmd, placeFlags()...)
	cmd.Flag("output").Usage = "the job's output folder or s3:// address (default crawl-out)"
	cmd.Flag("state").Usage = "the job's --state, if it has one"
	cmd.Flag("cluster").Usage = "the job's --cluster, if it has one"
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		where, err := place.profile(nil)
		if err != nil {
			return err
		}
		return run(where, args)
	}
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show where a job stands and what it waits for, running or not", Args: exactArgs(0),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return onJob(cmd, func(where *configs.Profile, _ []string) error {
		status, err := crawler.StatusOf(cmd.Context(), where)
		status.Bottleneck.Relief = a.reword(status.Bottleneck.Relief)
		status.Bottleneck.Setting = a.reword(status.Bottleneck.Setting)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a, status)
		}
		display.Status(a.stdout, status, where.Output, time.Now())
		return nil
	})
}

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "why URL", Short: "Show how a job came to a URL, and what became of it", Args: exactArgs(1)}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return onJob(cmd, func(where *configs.Profile, args []string) error {
		history, err := crawler.Why(cmd.Context(), where, args[0], crawler.WithWording(a.reword))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a, history)
		}
		display.History(a.prose(), history, where.Output)
		return nil
	})
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", Short: "Write a job's report.html as it now stands, and print its path", Args: exactArgs(0),
	}
	return onJob(cmd, func(where *configs.Profile, _ []string) error {
		name, err := crawler.WriteReport(cmd.Context(), where, crawler.WithWording(a.reword))
		if err == nil {
			fmt.Fprintln(a.stdout, display.Line(display.Within(where.Output, name)))
		}
		return err
	})
}

func printJSON[T crawler.Status | crawler.URLHistory](a *app, value T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

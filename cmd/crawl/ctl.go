package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

func (a *app) ctlCommand() *cobra.Command {
	return commandGroup("ctl", "Steer a running job: pause, resume, concurrency, add, cancel, stop",
		a.simpleAction(crawler.ActionPause, "Finish the URLs in flight and start no more"),
		a.simpleAction(crawler.ActionResume, "Go on after a pause"),
		a.concurrencyAction(),
		a.addAction(),
		a.cancelAction(),
		a.simpleAction(crawler.ActionStop, "Stop as the first Ctrl-C does"),
	)
}

// simpleAction returns the subcommand for an action that takes no arguments.
func (a *app) simpleAction(action crawler.Action, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(action), Short: short, Args: exactArgs(0)}
	return onJob(cmd, func(where *configs.Profile, _ []string) error {
		return a.send(cmd.Context(), where, crawler.Command{Action: action})
	})
}

func (a *app) concurrencyAction() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "concurrency STAGE N",
		Short: "Change the concurrency of discover, fetch or process for this run",
		Args:  exactArgs(2),
	}
	return onJob(cmd, func(where *configs.Profile, args []string) error {
		n, err := strconv.Atoi(args[1])
		if err != nil {
			return usagef("%q is not a whole number; the form is crawl ctl concurrency fetch 64", args[1])
		}
		command := crawler.Command{Action: crawler.ActionConcurrency, Stage: crawler.StageName(args[0]), Concurrency: n}
		return a.send(cmd.Context(), where, command)
	})
}

func (a *app) addAction() *cobra.Command {
	cmd := &cobra.Command{Use: "add URL", Short: "Add a seed", Args: exactArgs(1)}
	priority := cmd.Flags().Int("priority", 0, "higher `N` goes first; other URLs have 0")
	return onJob(cmd, func(where *configs.Profile, args []string) error {
		return a.send(cmd.Context(), where, crawler.Command{Action: crawler.ActionAdd, URL: args[0], Priority: *priority})
	})
}

func (a *app) cancelAction() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel PATTERN",
		Short: "Skip the URLs that match a glob, now and in later runs",
		Args:  exactArgs(1),
	}
	return onJob(cmd, func(where *configs.Profile, args []string) error {
		return a.send(cmd.Context(), where, crawler.Command{Action: crawler.ActionCancel, Pattern: args[0]})
	})
}

// send gives a command to a running job, and prints the job's reply.
func (a *app) send(ctx context.Context, where *configs.Profile, command crawler.Command) error {
	reply, err := crawler.Send(ctx, where, command)
	if err == nil && !a.quiet {
		fmt.Fprintln(a.prose(), display.Line(reply))
	}
	return err
}

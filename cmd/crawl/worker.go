package main

import (
	"github.com/spf13/cobra"

	"example.com/crawl/crawler"
)

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on the job that was submitted with --cluster",
		Long: "Work on the job that was submitted with --cluster, until it is over. " +
			"Workers may join and leave at any time.\n" +
			"The job's settings come from the database, and its secrets from this environment.",
		Example: "  crawl worker --cluster postgres://crawl@db.example.com/crawl\n" +
			"  crawl worker --cluster \"$DATABASE_URL\" -j 256 -o /mnt/shared/out",
		Args: exactArgs(0),
	}
	stay := cmd.Flags().Bool("stay", false, "when the job is over or stopped, wait for a retry, a refresh or more seeds")
	flags := append(placeFlags(), "metrics", "concurrency", "discover-concurrency", "process-concurrency",
		"limit-rate", "min-free-disk", "cookies", "proxy", "ca-cert")
	overrides := addOverrides(cmd, flags...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		where, err := overrides.profile(nil)
		if err != nil {
			return err
		}
		worker, err := crawler.NewWorker(crawler.WorkerConfig{Where: where, Adjust: overrides.apply, Stay: *stay},
			crawler.WithLogger(a.console.Log), crawler.WithCrashGuard())
		if err != nil {
			return err
		}
		ctx, release := a.onInterrupt(cmd.Context(), worker.Stop)
		defer release()
		go tuneMemory(ctx, where)
		defer a.console.Watch(worker.Progress)()
		return worker.Run(ctx)
	}
	return cmd
}

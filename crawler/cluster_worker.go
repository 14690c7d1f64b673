package crawler

import "example.com/crawl/crawler/internal/cluster"

type (
	// WorkerConfig says which job a worker serves, and how.
	WorkerConfig = cluster.WorkerConfig
	// Worker runs the pipeline on its share of a job that [Job.Run] has submitted to a cluster.
	Worker = cluster.Worker
)

// NewWorker returns a worker. Steps and callbacks among the options must be the same for every worker.
func NewWorker(config WorkerConfig, options ...Option) (*Worker, error) {
	return cluster.NewWorker(config, optionsOf(options))
}

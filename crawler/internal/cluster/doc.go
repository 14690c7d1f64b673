// Package cluster shares a job among workers, through PostgreSQL and the job queue River. Only this package uses River.
// The frontier stores the batches and the workers, and a worker's batches are the source of its dispatcher.
//
// The unit of work is a batch: about two seconds' worth of one host's URLs, and one of the host's permits, which is
// the right to have one request in flight. A host has as many permits as it may get requests at once, so its limit
// holds however many workers share it. A host with a delay has one batch at a time.
//
//	         a worker with room takes them,        River gives the job
//	         and inserts a job in the same         to any worker           its URLs are committed,
//	         transaction                           with room               and its permit returned
//	pending URLs ────────────────────▶ unstarted ─────────────▶ running ─────────────────────▶ finished
//	     ▲                                                         │
//	     └── the job's second attempt evicts the first worker ◀────┘ River rescues the job
//
// River fetches the jobs, retries them, rescues those of a dead worker and elects the leader that inserts the upkeep
// job. This package adds three things that River does not promise:
//
//   - River fetches a fixed number of jobs. The supplier and its limiter make that as many as the worker can use.
//   - River has no heartbeat. A job that outlasts a short batch, such as a long transfer, has its deadline extended.
//   - River cannot stop a worker that it has given up on. A worker stops its own requests before a rescue can happen,
//     and once it is evicted the frontier refuses its writes and its staged files are removed.
package cluster

// Package crawler runs a crawl that a [configs.Profile] describes.
//
// A [Job] moves URLs through stages, each a bounded scheduler. Only a job that may use a browser has RENDER.
//
//	seeds ─▶ frontier ─▶ FETCH ─▶ (RENDER) ─▶ DISCOVER ─▶ PROCESS ─▶ commit ─▶ sinks
//	            ▲                                │
//	            └─────────── requests ───────────┘
//
// A program can add its own [Fetcher], [Step] and [Sink].
//
// The frontier is on disk, so memory follows concurrency and running the same
// job again resumes it. Jobs share nothing: several may run in one process, each
// with its own output folder.
package crawler

// Package frontier keeps a job's URLs, from the moment they are found to their
// result, in a SQL database.
//
//	         ┌───────────── found again with a wider reach ─────────────┐
//	         ▼                                                          │
//	Add ─▶ Pending ── Take ─▶ Taken ── Commit ─▶ Done, Failed, Skipped, Redirected
//	 │       ▲ ▲                │ │
//	 │       │ └──── Release ───┘ └─ Commit ─▶ Waiting
//	 │       └──────────────── Wake ──────────────┘
//	 └─▶ Unfollowed (linked to, but not wanted)
//
// Write transactions run one at a time, so each may read rows, decide in Go and
// write them back. The same statements serve SQLite, for one process, and PostgreSQL,
// where workers share a job: see [Member].
package frontier

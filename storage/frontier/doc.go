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
// The same statements serve SQLite, for one process, and PostgreSQL, where workers share a job: see [Session] and
// [WorkBatch]. A write reads rows, decides in Go and writes them back. In SQLite writes run one at a time. In
// PostgreSQL the frequent ones overlap, and lock the rows that they change.
//
// It is not for import by other modules.
package frontier

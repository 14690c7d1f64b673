// Package part holds the contracts between the engine and its features.
//
// A [Fetcher] turns a request into a response. A [Step] reads a [Document] and returns
// files, items and further requests. A [Sink] sees what has been committed, and writes the
// files that describe the whole job. Package builtin lists the built-in ones; those of a
// library user go through the same interfaces.
//
// There is one way to fail. An error that is a [cause.Failure] ends one URL, and any
// other error stops the job.
package part

package crawler

import (
	"errors"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/frontier"
)

// UsageError reports a mistake in what the job was asked to do, such as a missing seed
// file, as opposed to something that went wrong while doing it.
type UsageError = cause.UsageError

// Skip returns the error with which a [Step] or a [Fetcher] leaves a URL out on purpose. The manifest shows it as
// skipped, with the cause "filtered" and this reason.
func Skip(reason string) error { return cause.Skip(cause.Filtered, reason) }

// Temporary marks the error of a [Step] or a [Fetcher] as one that may not happen again. The next run of the job tries
// the URL again. A fetcher is also retried in this run, as a broken connection is. Temporary(nil) is nil.
func Temporary(err error) error {
	if err == nil {
		return nil
	}
	return temporaryError{err}
}

type temporaryError struct{ error }

func (e temporaryError) Unwrap() error { return e.error }

// failureOf returns how an error from a program's own code ends its URL. Unless it is a skip, it gets the given cause.
func failureOf(err error, why frontier.Cause) cause.Failure {
	if skip, ok := errors.AsType[cause.Failure](err); ok && skip.Skipped {
		return cause.Skip(skip.Cause, err.Error())
	}
	_, temporary := errors.AsType[temporaryError](err)
	return cause.Failure{Cause: why, Reason: err.Error(), Temporary: temporary}
}

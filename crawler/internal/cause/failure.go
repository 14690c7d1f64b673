package cause

import (
	"fmt"

	"example.com/crawl/storage/frontier"
)

// Failure is why one URL is not done. As an error it ends that URL and nothing else; any
// other error stops the job. The zero Failure means that nothing is wrong.
type Failure struct {
	Cause frontier.Cause
	// Reason is a sentence for people. No logic reads it.
	Reason string
	// Skipped is set if the URL is left out on purpose, and so does not count as failed.
	Skipped bool
	// Temporary is set if a later run may not meet the same fault, and so tries again.
	Temporary bool
}

// Fail returns the failure of a URL that could not be had or processed.
func Fail(cause frontier.Cause, reason string) Failure { return Failure{Cause: cause, Reason: reason} }

// Skip returns the failure of a URL that is left out on purpose.
func Skip(cause frontier.Cause, reason string) Failure {
	return Failure{Cause: cause, Reason: reason, Skipped: true}
}

func (f Failure) Error() string { return f.Reason }

// IsZero reports whether nothing is wrong.
func (f Failure) IsZero() bool { return f.Cause == "" }

// State returns the state in which the URL ends.
func (f Failure) State() frontier.State {
	if f.Skipped {
		return frontier.Skipped
	}
	return frontier.Failed
}

// UsageError reports a mistake in what the job was asked to do, such as a missing
// seed file, as opposed to something that went wrong while doing it.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef is [fmt.Errorf] for a [UsageError].
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

package fetching

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
)

// errImpatient is the failure of a probe whose answer did not begin within its ticket's patience.
var errImpatient = errors.New("no answer to a short probe")

// fault is a request that brought no whole answer.
type fault struct {
	// failure is nil when the fault was this machine's or its network's, and will pass.
	failure *fetch.Error
	outcome dispatch.Outcome
}

// send makes one request on behalf of t. It returns a response, or else the fault, or
// else an error that stops the job.
func (s *Stage) send(ctx context.Context, t *dispatch.Ticket, request fetch.Request) (*fetch.Response, fault, error) {
	sending, stopWaiting := ctx, func() bool { return false }
	if t.Patience > 0 {
		var cancel context.CancelCauseFunc
		sending, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		stopWaiting = time.AfterFunc(t.Patience, func() { cancel(errImpatient) }).Stop
		defer stopWaiting()
	}
	want, heard, began := request.Want, false, time.Now()
	request.Want = func(r *fetch.Response) (int64, bool) {
		heard = true
		if stopWaiting(); want == nil {
			return 0, true
		}
		return want(r)
	}
	response, err := s.Fetcher.Fetch(sending, request)
	if err == nil {
		if t.Kind != dispatch.Local {
			s.Network.answered(witness{request.URL, request.Named}, began)
		}
		return response, fault{}, nil
	}
	if errors.Is(context.Cause(sending), errImpatient) {
		err = &fetch.Error{Cause: fetch.CauseStall, Retryable: true, Err: fmt.Errorf("%w of %s", errImpatient, t.Patience.Round(time.Second))}
	}
	judged, err := s.judge(ctx, t, err, heard)
	return nil, judged, err
}

// judge sorts an error of the client. If heard is set, the answer had begun.
func (s *Stage) judge(ctx context.Context, t *dispatch.Ticket, err error, heard bool) (fault, error) {
	ours := fault{outcome: dispatch.Abandoned()}
	if errors.Is(err, fetch.ErrTooManyFiles) && s.shortage.endure(s.OutOfFiles) {
		return ours, nil
	}
	failure, ok := errors.AsType[*fetch.Error](err)
	if !ok || failure.Cause == fetch.CauseCanceled {
		return ours, err
	}
	silent := isSilence(failure, heard)
	if (failure.Unreachable || failure.Offline || silent) && s.Network.lost(ctx, t, failure.Offline, s.strangers) {
		return ours, nil
	}
	outcome := dispatch.Outcome{Outcome: hosts.Outcome{Kind: hosts.Unreachable}}
	if !errors.Is(failure, errImpatient) {
		outcome.Refusal = refusalOf(failure)
		outcome.Refusal.Reason = "the host is down: " + outcome.Refusal.Reason
	}
	switch {
	case failure.Unreachable:
		outcome.Final = !failure.Retryable
	case silent:
		outcome.Silent = true
	default:
		outcome = dispatch.Abandoned()
	}
	return fault{failure, outcome}, nil
}

// isSilence reports whether a failure is one that a dead host would cause. A body that is
// still coming when the attempt's time is up shows only a slow one.
func isSilence(failure *fetch.Error, heard bool) bool {
	if failure.Cause == fetch.CauseTimeout {
		return !heard
	}
	return !failure.Progressed && (failure.Cause == fetch.CauseStall || failure.Cause == fetch.CauseConnect)
}

// strangers returns some of the hosts that the job has work for.
func (s *Stage) strangers() (hosts []witness) {
	for to, named := range s.Dispatcher.Sample(2 * witnesses) {
		hosts = append(hosts, witness{to, named})
	}
	return hosts
}

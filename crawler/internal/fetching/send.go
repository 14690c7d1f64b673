package fetching

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// probeBytes is how much of a body a probe reads, since a host in trouble may break off only after the header.
const probeBytes = 256 << 10

// failedRequest is a request that brought no whole response.
type failedRequest struct {
	// err is nil if the host was not at fault, and the request is simply to be made again.
	err     *fetch.Error
	outcome dispatch.Outcome
}

// send makes one request on behalf of a ticket. It returns a response, or else how the request failed, or else an error
// from a fetcher or this machine.
func (s *Stage) send(
	ctx context.Context, ticket *dispatch.Ticket, request fetch.Request,
) (*fetch.Response, failedRequest, error) {
	want, responding, began := request.Want, false, time.Now()
	request.Want = func(r *fetch.Response) (int64, bool) {
		responding = true
		s.Dispatcher.Responding(ticket)
		if want == nil {
			return 0, true
		}
		return want(r)
	}
	if request.Method == "" {
		var release func()
		ctx, release = s.Dispatcher.Preemptible(ctx, ticket)
		defer release()
	}
	response, err := s.Fetcher.Fetch(ctx, request)
	if err != nil {
		failed, err := s.classify(ctx, ticket, err, responding)
		return nil, failed, err
	}
	if ticket.Kind != dispatch.Local {
		s.Network.answered(target{request.URL, request.Named}, began)
	}
	return response, failedRequest{}, nil
}

// classify decides who is to blame for an error. responding says whether the response had begun.
func (s *Stage) classify(
	ctx context.Context, ticket *dispatch.Ticket, err error, responding bool,
) (failedRequest, error) {
	ourFault := failedRequest{outcome: dispatch.Abandoned()}
	if errors.Is(err, fetch.ErrTooManyFiles) && s.fileShortage.relieve(s.OutOfFiles) {
		return ourFault, nil
	}
	if errors.Is(context.Cause(ctx), dispatch.ErrPreempted) {
		return ourFault, nil
	}
	fetchErr, ok := errors.AsType[*fetch.Error](err)
	if !ok || fetchErr.Cause == fetch.CauseCanceled {
		return ourFault, err
	}
	fault := faultOf(fetchErr, responding)
	if (fault != dispatch.NoFault || fetchErr.Offline) && s.Network.lost(ctx, ticket, fetchErr.Offline, s.queuedHosts) {
		return ourFault, nil
	}
	if fault == dispatch.NoFault {
		return failedRequest{fetchErr, dispatch.Abandoned()}, nil
	}
	outcome := dispatch.Outcome{
		Outcome: hosts.Outcome{Kind: hosts.Failed}, Fault: fault, Final: !fetchErr.Retryable, Failure: failureOf(fetchErr),
	}
	outcome.Failure.Reason = "the host is down: " + outcome.Failure.Reason
	outcome.Failure.Temporary = true
	return failedRequest{fetchErr, outcome}, nil
}

// faultOf returns the fault if an error is one that a host in trouble would cause. A body that is still arriving when
// the attempt's time is up shows only a slow host.
func faultOf(err *fetch.Error, responding bool) dispatch.Fault {
	switch {
	case err.Unreachable:
		return dispatch.NoConnection
	case err.Progressed:
		return dispatch.NoFault
	case err.Cause == fetch.CauseStall, err.Cause == fetch.CauseTimeout && !responding:
		return dispatch.Silence
	case err.Cause == fetch.CauseConnect:
		return dispatch.HangUp
	case err.Cause == fetch.CauseTruncated:
		return dispatch.CutShort
	}
	return dispatch.NoFault
}

func failureOf(err *fetch.Error) cause.Failure {
	return cause.Failure{
		Cause: frontier.Cause(err.Cause), Reason: err.Error(),
		Skipped: err.Cause == fetch.CausePrivateAddress, Temporary: err.Retryable,
	}
}

// outcomeOf returns what a response shows of its host.
func outcomeOf(r *fetch.Response) dispatch.Outcome {
	var wait time.Duration
	if r.Status >= http.StatusBadRequest {
		wait = fetch.RetryAfter(r.Header, time.Now())
	}
	outcome := dispatch.Outcome{Outcome: hosts.OutcomeOf(r.Status, wait, r.Latency)}
	outcome.Streams = r.Streams
	if outcome.Kind == hosts.Answered {
		if r.Status/100 == 2 || r.Status == http.StatusNotModified {
			outcome.Source = hosts.OnDemand
			if r.Static {
				outcome.Source = hosts.Static
			}
		}
		return outcome
	}

	outcome.Failure = cause.Failure{
		Cause: cause.HTTP(r.Status), Reason: "the host keeps answering " + cause.StatusText(r.Status), Temporary: true,
	}
	switch r.Status {
	case http.StatusTooManyRequests:
		outcome.Fault, outcome.Failure.Cause = dispatch.RateLimited, cause.RateLimited
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		520, 521, 522, 523, 524: // Cloudflare's, for an origin that is in trouble
		outcome.Fault = dispatch.Unavailable
	default:
		outcome.Fault = dispatch.ServerError
	}
	if outcome.RetryAfter > retry.MaxRetryAfter {
		outcome.Failure.Reason = "the host asks for a wait of " + wait.Round(time.Second).String() + ": run again after it"
	}
	return outcome
}

// finish returns the permit of a request that got a response. It reports whether a failure is put down to the host.
func (s *Stage) finish(ticket *dispatch.Ticket, request fetch.Request, r *fetch.Response) (excused bool) {
	outcome := outcomeOf(r)
	outcome.Repeatable = request.Method == ""
	return s.Dispatcher.Finish(ticket, outcome)
}

// probe asks for a URL only to learn whether its host works.
func (s *Stage) probe(ctx context.Context, ticket *dispatch.Ticket) error {
	request := fetch.Request{
		URL: ticket.To, Named: ticket.Named, Timeout: s.Timeout(ticket),
		Header:  s.Credentials.Header(ticket.To, ticket.To, ticket.Named),
		Partial: "probe", // so that it leaves the URL's own partial download alone
		Enough:  probeBytes,
	}
	response, failed, err := s.send(ctx, ticket, request)
	_, declined := errors.AsType[cause.Failure](err)
	switch {
	case response != nil:
		s.finish(ticket, request, response)
		return response.Body.Close()
	case declined, failed.err != nil && failed.outcome.Fault == dispatch.NoFault:
		s.Dispatcher.Finish(ticket, dispatch.Outcome{}) // nothing speaks against the host
		return nil
	}
	s.Dispatcher.Finish(ticket, failed.outcome)
	return err
}

// queuedHosts returns some of the hosts that the job has work for.
func (s *Stage) queuedHosts() (targets []target) {
	for to, named := range s.Dispatcher.Sample(2 * knownHosts) {
		targets = append(targets, target{to, named})
	}
	return targets
}

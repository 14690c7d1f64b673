package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/crawl/fetch/internal/spool"
)

// An unwanted body is read to keep its connection, but only so far and for so long.
const (
	errorBodyLimit = 64 << 10
	errorBodyWait  = 5 * time.Second
)

// attempt is the state of one call to Fetch.
type attempt struct {
	Request
	client *Client
	start  time.Time
	header http.Header
	// file is what earlier attempts left, or this one's download. Whoever takes it over sets it to nil.
	file *spool.File
	// plain says that no encoding was asked for, so that a download that has failed once can be continued.
	plain bool
}

func (a *attempt) elapsed() time.Duration { return time.Since(a.start) }

// Fetch makes one attempt at a URL, continuing a partial download if there is one. An answer of any status is a
// Response. The error is a [*LocalError] for a fault of this machine, and otherwise an [*Error].
func (c *Client) Fetch(ctx context.Context, req Request) (*Response, error) {
	if req.Started != nil {
		req.Started()
	}
	if err := req.check(); err != nil {
		return nil, &Error{Cause: CauseRequest, Err: err}
	}
	if err := c.spool.Admit(); err != nil {
		return nil, localError(err)
	}
	req.StallTimeout = cmp.Or(max(req.StallTimeout, 0), c.stall)
	a := &attempt{Request: req, client: c}
	var err error
	if req.isPlainGet() && req.Stream == nil {
		a.file, err = c.spool.Find(ctx, req.partial())
	}
	if err != nil && ctx.Err() != nil {
		return nil, interrupted(ctx)
	}
	if err != nil {
		return nil, localError(err)
	}
	a.start = time.Now() // checking a huge partial file must not use up the timeout
	resp, err := a.run(ctx)
	if a.file == nil {
		return resp, err
	}
	err = a.closePartial(resp, err)
	if err != nil && resp != nil {
		resp.Body.Close()
		resp = nil
	}
	return resp, err
}

// closePartial removes a partial file that the outcome has made useless, and keeps any other.
func (a *attempt) closePartial(resp *Response, outcome error) (err error) {
	failure, _ := errors.AsType[*Error](outcome)
	answered := resp != nil && (resp.Status/100 == 2 || resp.Status == http.StatusNotModified)
	if answered || !a.isPlainGet() || failure != nil && failure.Cause == CauseTooLarge {
		err = a.file.Remove()
	} else {
		var progressed bool
		progressed, err = a.file.Keep()
		if failure != nil {
			failure.Progressed = progressed
		}
	}
	if err != nil {
		return localError(err)
	}
	return outcome
}

func (a *attempt) run(ctx context.Context) (*Response, error) {
	var public http.Header
	a.header, public = a.headers()
	a.plain = a.file != nil
	if a.plain {
		a.header, public = plainHeader(a.header), plainHeader(public)
	}
	x, span, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer x.close()
	resp := describe(x, a.URL)
	resp.RequestHeader = public
	resp.Static = isStatic(resp, a.LastModified)
	switch {
	case span != byteRange{}:
		err = a.resume(ctx, x, span, resp)
	case a.method() == http.MethodHead:
		resp.Body = BodyFromBytes(nil)
	case resp.Status/100 == 2:
		err = a.receive(ctx, x, resp)
	default:
		a.receiveErrorBody(x, resp)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// wanted asks the caller about the body and sets its limit. A declined body is set to an empty one.
func (a *attempt) wanted(x *exchange, resp *Response) (bool, error) {
	if a.Want != nil {
		limit, read := a.Want(resp)
		if !read {
			x.discard()
			resp.Declined, resp.Body = true, BodyFromBytes(nil)
			return false, nil
		}
		a.MaxBytes = cmp.Or(limit, a.MaxBytes)
	}
	if a.over(resp.Length) {
		return false, tooLarge(a.MaxBytes)
	}
	return true, nil
}

func (a *attempt) reportResumable(resumable bool) {
	if a.Resumable != nil {
		a.Resumable(resumable)
	}
}

func (a *attempt) over(size int64) bool { return a.MaxBytes > 0 && size > a.MaxBytes }

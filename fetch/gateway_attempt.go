package fetch

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"example.com/crawl/fetch/hosts"
)

// attempt waits for a call and sends the request once. It closes body.
func (g *Gateway) attempt(req *http.Request, body io.ReadCloser, arrival uint64) (*http.Response, error) {
	call := newGatewayCall(req, arrival)
	if err := g.queue.wait(call); err != nil {
		if body != nil {
			body.Close()
		}
		return nil, err
	}
	outcome := hosts.Outcome{Kind: hosts.Failed}
	release := sync.OnceFunc(func() { g.queue.finish(call, outcome) })
	// A caller that forgets the body, or a transport that panics, loses the
	// permit when the slot goes.
	sent := make(chan struct{})
	defer close(sent)
	context.AfterFunc(call.ctx, func() {
		<-sent
		release()
	})

	out := req.WithContext(call.ctx)
	out.Body = body
	start := time.Now()
	resp, err := g.cfg.Transport.RoundTrip(out)
	if err != nil {
		err = call.explain(err)
		release()
		return nil, err
	}
	outcome = hosts.OutcomeOf(resp.StatusCode, RetryAfter(resp.Header, time.Now()), time.Since(start))
	resp.Request = req
	// An upgraded connection is no longer a request, and its body must stay writable.
	if resp.Body == nil || resp.Body == http.NoBody || resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Body = cmp.Or[io.ReadCloser](resp.Body, http.NoBody)
		release()
	} else {
		resp.Body = &gatewayBody{ReadCloser: resp.Body, call: call, release: release}
	}
	return resp, nil
}

// gatewayBody ends its call when it is closed or used up.
type gatewayBody struct {
	io.ReadCloser
	call    *gatewayCall
	release func()
	err     error // the first one, since later reads would find the call over
}

func (b *gatewayBody) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.err = err
		if !isCleanEnd(err) {
			b.err = b.call.explain(err)
		}
		b.release()
	}
	return n, b.err
}

func (b *gatewayBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

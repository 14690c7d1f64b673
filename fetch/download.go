package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	chunkSize = 256 << 10
	saveEvery = 250 * time.Millisecond
	// A file is split when it is this large, over this many connections at most.
	minSplit = 8 << 20
	maxSplit = 8
	// With this much waiting to be hashed, the network is not what holds the download back.
	maxUnhashed = 8 << 20
)

// download streams one body to disk. Each connection is a goroutine that fills gaps in the file, another hashes
// behind them, and Fetch's own hands out the gaps and records the progress.
type download struct {
	*attempt
	ctx     context.Context
	ended   chan streamEnd
	split   bool // more connections may be borrowed
	running int
	ownBusy bool // the attempt's own connection, as against a borrowed one, is among those running
}

type streamEnd struct {
	err      error
	borrowed bool
	tooMany  bool // the server may have refused because of our other connections
}

// download reads body, which holds span of the file and belongs to x, fetches whatever else is missing, and sets
// resp.Body. The span ends at -1 when the size is unknown.
func (a *attempt) download(ctx context.Context, x *exchange, body io.Reader, span byteRange, resp *Response) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	source := a.file.Source()
	d := &download{attempt: a, ctx: ctx, ended: make(chan streamEnd), running: 1, ownBusy: true}
	d.split = a.Extra != nil && source.Validator != "" && source.Total >= minSplit && !source.NoSplit &&
		strings.EqualFold(resp.Header.Get("Accept-Ranges"), "bytes")

	a.file.Reserve() // the first gap, which is where span starts
	go func() {
		err := d.stream(body, span)
		x.close()
		a.file.Unreserve(span.start)
		d.ended <- streamEnd{err: err}
	}()
	hashed := make(chan error, 1)
	var hasher sync.WaitGroup
	hasher.Go(func() {
		buf := a.client.buffers.get(chunkSize)
		defer buf.free()
		hashed <- a.file.Follow(ctx, buf.data[:chunkSize])
	})
	err := d.run(hashed)
	cancel()
	x.cancel(nil)
	for ; d.running > 0; d.running-- {
		<-d.ended
	}
	hasher.Wait()
	if err != nil {
		return err
	}
	resp.Body, err = a.finish()
	return err
}

// run manages the download until the file is complete and hashed, or the attempt has failed.
func (d *download) run(hashed <-chan error) error {
	tick := time.NewTicker(saveEvery)
	defer tick.Stop()
	var saved int64
	d.report()
	for {
		d.assign()
		select {
		case err := <-hashed:
			if err == nil {
				d.report()
				return nil
			}
			if d.ctx.Err() != nil {
				return interrupted(d.ctx)
			}
			return localError(err)
		case end := <-d.ended:
			d.running--
			d.ownBusy = d.ownBusy && end.borrowed
			if end.tooMany {
				d.split = false
				d.file.NoSplit()
			} else if end.err != nil {
				return end.err
			}
		case <-tick.C:
			if have := d.file.Have(); have != saved {
				if err := d.file.Save(); err != nil {
					return localError(err)
				}
				saved = have
			}
			d.report()
		}
	}
}

func (d *download) report() {
	if d.Progress != nil {
		d.Progress(d.file.Have(), d.file.Source().Total)
	}
}

// assign starts a request for each gap that a connection can be found for. A connection is borrowed for one gap at a
// time, so the host's other URLs get their turn.
func (d *download) assign() {
	for d.running == 0 || d.split && d.running < maxSplit && d.file.Unhashed() < maxUnhashed {
		start, end, ok := d.file.Reserve()
		if !ok {
			return
		}
		var release func()
		if d.ownBusy {
			release, ok = d.Extra()
			if !ok {
				d.file.Unreserve(start)
				return
			}
		}
		result := streamEnd{borrowed: d.ownBusy}
		onlyConnection := !d.split
		d.running++
		d.ownBusy = true
		go func() {
			var answered bool
			answered, result.err = d.fetchGap(start, end)
			if e, ok := errors.AsType[*Error](result.err); ok {
				e.Unreachable = false // the host did answer this attempt
				ranOut := e.Cause == CauseTimeout || e.Cause == CauseCanceled
				result.tooMany = !answered && !onlyConnection && !ranOut
			}
			d.file.Unreserve(start)
			if release != nil {
				release()
			}
			d.ended <- result
		}()
	}
}

// fetchGap reports whether the server answered with the bytes asked for.
func (d *download) fetchGap(start, end int64) (answered bool, err error) {
	source := d.file.Source()
	x, err := d.send(d.ctx, rangeHeader(d.header, source.Validator, start, end))
	if err != nil {
		return false, err
	}
	defer x.close()
	span, ok := continues(x.resp, source, start)
	if !ok {
		return false, truncated(fmt.Errorf("the server answered %d in place of the next part", x.resp.StatusCode))
	}
	return true, d.stream(x, span)
}

// stream writes span to the file piece by piece, and stops early at a piece that another connection has begun.
func (d *download) stream(body io.Reader, span byteRange) error {
	buf := d.client.buffers.get(chunkSize)
	defer buf.free()
	for at := span.start; at != span.end; {
		end, ok := d.file.Take(at)
		if !ok {
			return nil
		}
		if span.end >= 0 {
			end = min(end, span.end)
		}
		reached, err := d.copy(body, buf.data[:chunkSize], at, end)
		d.file.Leave(at)
		at = reached
		switch {
		case err == nil:
		case !isCleanEnd(err):
			return err
		case span.end < 0:
			d.file.SetTotal(at)
			return nil
		case at < span.end:
			return truncated(io.ErrUnexpectedEOF)
		}
	}
	return nil
}

// copy writes body from at to end, and returns how far it got. It gathers small reads, such as TLS records, into
// one write, but not for long.
func (d *download) copy(body io.Reader, buf []byte, at, end int64) (int64, error) {
	var err error
	for at < end && err == nil {
		chunk := buf[:min(end-at, chunkSize-at%chunkSize)]
		size, flushAt := 0, d.elapsed()+saveEvery/2
		for size < len(chunk) && err == nil && (size == 0 || d.elapsed() < flushAt) {
			var n int
			n, err = body.Read(chunk[size:])
			size += n
		}
		if d.over(at + int64(size)) {
			return at, tooLarge(d.MaxBytes)
		}
		if err := d.file.Write(chunk[:size], at); err != nil {
			return at, localError(err)
		}
		at += int64(size)
	}
	if err != nil && !isCleanEnd(err) {
		err = bodyError(err, d.plain)
	}
	return at, err
}

// finish hands the complete file over to a Body.
func (a *attempt) finish() (*Body, error) {
	file := a.file
	a.file = nil
	body := &Body{Size: file.Source().Total, path: file.Path(), release: file.Remove}
	err := body.readHead(file)
	if err == nil {
		body.SHA256, err = file.Finish()
	}
	if err != nil {
		return nil, localError(errors.Join(err, file.Remove()))
	}
	return body, nil
}

package fetch

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"example.com/crawl/fetch/internal/coding"
	"example.com/crawl/fetch/internal/spool"
)

// sourceOf describes a body that is going to disk. It has a validator only if offsets in it are the server's too.
func (a *attempt) sourceOf(resp *Response, encoded bool) spool.Source {
	h := resp.Header
	source := spool.Source{
		Total:        resp.Length,
		ContentType:  h.Get("Content-Type"),
		Disposition:  h.Get("Content-Disposition"),
		LastModified: h.Get("Last-Modified"),
	}
	refusesRanges := strings.EqualFold(h.Get("Accept-Ranges"), "none")
	if resp.Status == http.StatusOK && a.isPlainGet() && !encoded && !a.ownRange() && !refusesRanges {
		source.Validator = validator(h)
	}
	return source
}

// ownRange reports whether the caller asks for a range itself, and so gets whatever the server makes of it.
func (a *attempt) ownRange() bool { return a.header["Range"] != nil }

// canResume reports whether there are bytes to keep, and a way to tell their type before the rest arrives.
func (a *attempt) canResume() bool {
	f := a.file
	return f != nil && f.Have() > 0 && !a.ownRange() && (f.Front() > 0 || f.Source().ContentType != "")
}

// open sends the attempt's first request. The range is zero unless the answer continues the partial file.
func (a *attempt) open(ctx context.Context) (*exchange, byteRange, error) {
	if a.canResume() {
		source, start := a.file.Source(), a.file.Front()
		x, err := a.send(ctx, rangeHeader(a.header, source.Validator, start, -1))
		if err != nil {
			return nil, byteRange{}, err
		}
		if span, ok := continues(x.resp, source, start); ok {
			restore(x.resp, source, span.total)
			return x, span, nil
		}
		if status := x.resp.StatusCode; status != http.StatusPartialContent &&
			status != http.StatusRequestedRangeNotSatisfiable {
			return x, byteRange{}, nil
		}
		x.discard() // a part of some other version
	}
	x, err := a.send(ctx, a.header)
	if err != nil || x.resp.StatusCode != http.StatusPartialContent || a.ownRange() {
		return x, byteRange{}, err
	}
	span, ok := parseContentRange(x.resp.Header.Get("Content-Range"))
	if !ok || span.start > 0 || span.end < span.total {
		x.close()
		return nil, byteRange{}, truncated(errors.New("the server sent a part when asked for the whole"))
	}
	presentWhole(x.resp, span.total)
	return x, byteRange{}, nil
}

// continues reports whether an answer holds source's bytes from start on. Some servers ignore If-Range, so the
// version is compared here too.
func continues(answer *http.Response, source spool.Source, start int64) (byteRange, bool) {
	h := answer.Header
	span, ok := parseContentRange(h.Get("Content-Range"))
	version := h.Get("Etag")
	if source.Validator == source.LastModified {
		version = h.Get("Last-Modified")
	}
	return span, ok && answer.StatusCode == http.StatusPartialContent &&
		span.start == start && (source.Total < 0 || span.total == source.Total) &&
		(answer.ContentLength < 0 || answer.ContentLength == span.end-span.start) &&
		(version == "" || version == source.Validator) &&
		len(coding.Parse(h["Content-Encoding"])) == 0
}

// presentWhole makes a partial answer read as the answer for the whole file.
func presentWhole(answer *http.Response, total int64) {
	answer.StatusCode, answer.ContentLength = http.StatusOK, total
	answer.Header.Del("Content-Range")
	answer.Header.Set("Content-Length", strconv.FormatInt(total, 10))
}

// restore makes an answer that continues source read as the one that began it.
func restore(answer *http.Response, source spool.Source, total int64) {
	presentWhole(answer, total)
	h := answer.Header
	h.Del("Content-Type") // it may be a guess from the middle of the file
	setIfGiven(h, "Content-Type", source.ContentType)
	setIfGiven(h, "Content-Disposition", source.Disposition)
	setIfGiven(h, "Last-Modified", source.LastModified)
	h.Set("Accept-Ranges", "bytes")
}

// resume reads an answer that continues the partial file.
func (a *attempt) resume(ctx context.Context, x *exchange, span byteRange, resp *Response) error {
	if resp.MediaType == "" {
		head := make([]byte, min(span.start, 512))
		if _, err := a.file.ReadAt(head, 0); err != nil {
			return localError(err)
		}
		resp.sniff(head)
	}
	if read, err := a.wanted(x, resp); !read {
		return err
	}
	a.reportResumable(true)
	a.file.SetTotal(span.total)
	return a.download(ctx, x, x, span, resp)
}

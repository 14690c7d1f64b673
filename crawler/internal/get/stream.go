package get

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"strings"

	"example.com/crawl/fetch"
)

var errChanged = errors.New("the file changed on the server after a part of it had been written")

// verifyThenWrite writes a file only once it has matched its checksum.
func (g *Getter) verifyThenWrite(ctx context.Context, d *download) error {
	response, err := g.fetchWhole(ctx, d, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return withContent(response.Body, func(content io.Reader) error {
		_, err := io.Copy(g.place.writer, content)
		return err
	})
}

// stream writes a file as it arrives.
func (g *Getter) stream(ctx context.Context, d *download) error {
	s := &onceWriter{out: g.place.writer, download: d, sum: sha256.New()}
	return g.withRetries(ctx, d, func() error {
		before := s.written
		response, err := g.follow(ctx, d, s.prepare)
		if err == nil {
			err = cmp.Or(s.finish(), response.Body.Close())
		}
		if failure, ok := errors.AsType[*fetch.Error](err); ok {
			failure.Progressed = s.written > before
		}
		return err
	})
}

// onceWriter writes each byte of a file once, however many attempts it takes. A later attempt asks for the rest.
// If it is sent the whole file, the part that was written already is compared and not written again.
type onceWriter struct {
	out      io.Writer
	download *download

	written int64
	sum     hash.Hash // of what was written
	total   int64     // the size of the file, or -1
	version string    // the ETag or date by which the rest can be asked for, or ""

	// These belong to the current attempt.
	refusal   error
	toRepeat  int64     // how many bytes are still to come that were written before
	repeatSum hash.Hash // of those that have come
}

func (s *onceWriter) prepare(request *fetch.Request) {
	if request.Header == nil {
		request.Header = http.Header{}
	}
	request.Header.Set("Accept-Encoding", "identity") // so that the server's offsets are ours
	if s.written > 0 && s.version != "" {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", s.written))
		request.Header.Set("If-Range", s.version)
	}
	request.Stream = s
	request.Want = func(answer *fetch.Response) (int64, bool) {
		s.refusal = cmp.Or(checkIsFile(s.download.url, request.URL, answer), s.begin(answer))
		return 0, s.refusal == nil
	}
}

// begin takes the header of a 2xx answer.
func (s *onceWriter) begin(answer *fetch.Response) error {
	version := answer.Header.Get("Etag")
	if version == "" {
		version = answer.Header.Get("Last-Modified")
	}
	if answer.Status == http.StatusPartialContent && s.written > 0 {
		span := answer.Header.Get("Content-Range")
		if !strings.HasPrefix(span, fmt.Sprintf("bytes %d-", s.written)) ||
			!strings.HasSuffix(span, fmt.Sprintf("/%d", s.total)) || version != "" && version != s.version {
			return errChanged
		}
		s.toRepeat = 0
		return nil
	}
	s.total, s.version = answer.Length, version
	if answer.Length < 0 || strings.HasPrefix(version, "W/") {
		s.version = ""
	}
	s.toRepeat, s.repeatSum = s.written, sha256.New()
	return nil
}

func (s *onceWriter) Write(p []byte) (int, error) {
	repeated := min(s.toRepeat, int64(len(p)))
	if repeated > 0 {
		s.repeatSum.Write(p[:repeated])
		s.toRepeat -= repeated
		if s.toRepeat == 0 && !bytes.Equal(s.repeatSum.Sum(nil), s.sum.Sum(nil)) {
			return 0, errChanged
		}
	}
	fresh := p[repeated:]
	n, err := s.out.Write(fresh)
	s.sum.Write(fresh[:n])
	s.written += int64(n)
	s.download.report(s.written, s.total)
	return int(repeated) + n, err
}

// finish reports whether the file is whole, now that an answer has been read to its end.
func (s *onceWriter) finish() error {
	switch {
	case s.refusal != nil:
		return s.refusal
	case s.toRepeat > 0:
		return errChanged
	case s.written < s.total:
		return &fetch.Error{Cause: fetch.CauseTruncated, Retryable: true, Err: errors.New("the server sent only a part")}
	}
	return nil
}

package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strings"

	"example.com/crawl/fetch/internal/coding"
)

// content is the decoded body of an exchange, read into a buffer that grows on demand.
type content struct {
	src     io.Reader
	decoder *coding.Reader // nil without an encoding
	buffers *buffers
	buf     *buffer
	err     error // what ended the reading, io.EOF included
}

// decode starts on the body, and makes resp describe the decoded bytes.
func (a *attempt) decode(x *exchange, resp *Response) (content, error) {
	c := content{src: x, buffers: &a.client.buffers}
	codings := coding.Parse(resp.Header["Content-Encoding"])
	if len(codings) == 0 {
		return c, nil
	}
	var err error
	packing := coding.Packing(cmp.Or(resp.Filename, a.URL.Path()), resp.MediaType)
	c.decoder, err = a.client.decoders.NewReader(x, codings, packing)
	if err != nil {
		return c, bodyError(err, a.plain)
	}
	c.src = c.decoder
	resp.Header.Del("Content-Encoding")
	if !c.decoder.Packed || len(codings) > 1 {
		resp.Header.Del("Content-Length")
		resp.Length = -1
	}
	return c, nil
}

// fill reads until the buffer holds size bytes, which is at most memoryLimit, or the body ends. The body's length,
// if known, sizes the buffer.
func (c *content) fill(size int, length int64) []byte {
	if c.buf == nil {
		if length < 0 {
			length = 32 << 10
		}
		c.buf = c.buffers.get(int(min(length+1, memoryLimit)))
	}
	for c.err == nil && len(c.buf.data) < size {
		if old := c.buf; len(old.data) == cap(old.data) {
			c.buf = c.buffers.get(2 * len(old.data))
			c.buf.data = append(c.buf.data, old.data...)
			old.free()
		}
		data := c.buf.data
		var n int
		n, c.err = c.src.Read(data[len(data):cap(data)])
		c.buf.data = data[:len(data)+n]
	}
	return c.buf.data
}

// ended reports whether the body has been read to its end without an error.
func (c *content) ended() bool { return isCleanEnd(c.err) }

// isCleanEnd is true only for io.EOF itself. An error that wraps it tells of a cut.
func isCleanEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// Read continues after the buffer.
func (c *content) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.src.Read(p)
	}
	return n, c.err
}

// body hands the buffer over to a Body.
func (c *content) body() *Body {
	buf := c.buf
	c.buf = nil
	return &Body{Size: int64(len(buf.data)), SHA256: sha256.Sum256(buf.data), data: buf.data, buf: buf}
}

// start returns at most the first size bytes of a body of the given length.
func (c *content) start(size int, length int64) *Body {
	data := c.fill(size, min(length, int64(size)))
	c.buf.data = data[:min(len(data), size)]
	return c.body()
}

func (c *content) close() {
	if c.decoder != nil {
		c.decoder.Close()
	}
	if c.buf != nil {
		c.buf.free()
	}
}

// receiveErrorBody reads the start of a body that is not 2xx. The status is what matters, so a bad body is no error.
func (a *attempt) receiveErrorBody(x *exchange, resp *Response) {
	defer x.limitErrorBody().Stop()
	c, err := a.decode(x, resp)
	defer c.close()
	if err != nil || resp.Status < http.StatusOK { // the body of a 101 is the connection, which no timer can end
		resp.Body, resp.Truncated = BodyFromBytes(nil), true
		return
	}
	tooLong := len(c.fill(errorBodyLimit+1, min(resp.Length, errorBodyLimit))) > errorBodyLimit
	resp.Truncated = tooLong || !c.ended()
	resp.Body = c.start(errorBodyLimit, resp.Length)
}

// copyToStream writes a body to [Request.Stream] as it arrives.
func (a *attempt) copyToStream(c *content, resp *Response) error {
	data := c.fill(0, chunkSize-1) // what was read to learn the type
	for total := int64(0); ; {
		total += int64(len(data))
		if a.over(total) {
			return tooLarge(a.MaxBytes)
		}
		if _, err := a.Stream.Write(data); err != nil {
			return localError(err)
		}
		if c.ended() {
			resp.Body = BodyFromBytes(nil)
			return nil
		}
		if c.err != nil {
			return bodyError(c.err, a.plain)
		}
		c.buf.data = data[:0]
		data = c.fill(1, 0)
	}
}

// receive reads a 2xx body from its start: into memory if it is small, and otherwise to disk.
func (a *attempt) receive(ctx context.Context, x *exchange, resp *Response) error {
	c, err := a.decode(x, resp)
	defer c.close()
	if err != nil {
		return err
	}
	if resp.MediaType == "" {
		resp.sniff(c.fill(512, resp.Length))
	}
	if read, err := a.wanted(x, resp); !read {
		return err
	}
	if a.Enough > 0 {
		resp.Body = c.start(a.Enough, resp.Length)
		if c.err != nil && !c.ended() {
			resp.Body.Close()
			return bodyError(c.err, a.plain)
		}
		return nil
	}
	if a.Stream != nil {
		return a.copyToStream(&c, resp)
	}
	source := a.sourceOf(resp, c.decoder != nil)
	// Without Accept-Ranges the next attempt still asks for the rest, but may be sent the whole.
	a.reportResumable(source.Validator != "" && strings.EqualFold(first(resp.Header, "Accept-Ranges"), "bytes"))
	size := memoryLimit
	if resp.Length >= memoryLimit {
		size = 0
	} else if a.over(memoryLimit) {
		size = int(a.MaxBytes) + 1
	}
	head := c.fill(size, min(resp.Length, int64(size)))
	if a.over(int64(len(head))) {
		return tooLarge(a.MaxBytes)
	}
	if c.ended() {
		if c.decoder != nil && x.err == nil {
			_, _ = x.Read(make([]byte, 1)) // net/http reuses the connection only once it has seen the end
		}
		resp.Body = c.body()
		a.client.spool.Count(resp.Body.Size)
		return nil
	}
	if c.err != nil && (source.Validator == "" || len(head) == 0) {
		return bodyError(c.err, a.plain)
	}
	// A small body that was cut short goes to disk too, to be continued.
	if a.file == nil {
		a.file = a.client.spool.New(a.partial())
	}
	if err := a.file.Start(source); err != nil {
		return localError(err)
	}
	rest := io.MultiReader(bytes.NewReader(head), &c)
	return a.download(ctx, x, rest, byteRange{end: source.Total}, resp)
}

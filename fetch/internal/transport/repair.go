package transport

import (
	"bytes"
	"net"
	"slices"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"
)

// repairingConn is an HTTP/1 connection that repairs each response's header, and the lines between its chunks,
// as they are read.
type repairingConn struct {
	net.Conn
	atHeader atomic.Bool // the next bytes that arrive start a header

	repaired []byte // not yet returned by Read
	rest     []byte // received after that, and not yet looked at
	scratch  []byte
	chunks   *chunkReader // nil unless the body that is being read is chunked
}

// ExpectResponse says that a request is about to be sent on a connection of a [Transport].
func ExpectResponse(conn net.Conn) {
	if c, ok := conn.(*repairingConn); ok {
		c.atHeader.Store(true)
	}
}

func (c *repairingConn) Read(p []byte) (n int, err error) {
	if len(c.repaired) == 0 {
		n, err = c.readRaw(p)
		if n == 0 || !c.atHeader.Load() {
			return c.repairChunks(p[:n], 0, err)
		}
		if end := c.soundHeaderEnd(p[:n]); end > 0 {
			c.atHeader.Store(false)
			return c.repairChunks(p[:n], end, err)
		}
		if err := c.readHeader(p, n); err != nil {
			return 0, err
		}
	}
	n = copy(p, c.repaired)
	c.repaired = c.repaired[n:]
	return n, nil
}

// soundHeaderEnd returns the length of the header that data starts with, if that is whole, final and needs no repair,
// as it nearly always is. Otherwise it returns 0.
func (c *repairingConn) soundHeaderEnd(data []byte) int {
	end := headerEnd(data, 0)
	if end < 0 || isInterim(data) {
		return 0
	}
	c.scratch, c.chunks = appendRepaired(c.scratch[:0], data[:end])
	if !bytes.Equal(c.scratch, data[:end]) {
		return 0
	}
	return end
}

// repairChunks returns the result of a Read that gave data and err. The body is at data[from:]. If a line between its
// chunks ends in a bare line feed, this Read ends there, and the next goes on with a proper line end.
func (c *repairingConn) repairChunks(data []byte, from int, err error) (int, error) {
	if c.chunks == nil {
		return len(data), err
	}
	bare := from + c.chunks.findBareLineFeed(data[from:])
	if bare == len(data) {
		return len(data), err
	}
	c.repaired, c.rest = []byte("\r\n"), slices.Concat(data[bare+1:], c.rest)
	return bare, nil // the connection repeats its error after the rest
}

func (c *repairingConn) readRaw(p []byte) (int, error) {
	if len(c.rest) == 0 {
		c.rest = nil
		return c.Conn.Read(p)
	}
	n := copy(p, c.rest)
	c.rest = c.rest[n:]
	return n, nil
}

// readHeader reads the rest of a header whose first n bytes are in buf. What is too long, or is not HTTP, is passed on
// as it is, for net/http to refuse.
func (c *repairingConn) readHeader(buf []byte, n int) error {
	data := bytes.Clone(buf[:n])
	end := headerEnd(data, 0)
	for end < 0 {
		const start = "HTTP/"
		notHTTP := len(data) >= len(start) && !bytes.HasPrefix(data, []byte(start))
		if notHTTP || len(data) > maxHeaderBytes {
			c.atHeader.Store(false)
			c.repaired = data
			return nil
		}
		n, err := c.readRaw(buf)
		if n == 0 && err != nil {
			return err
		}
		searched := max(len(data)-2, 0)
		data = append(data, buf[:n]...)
		end = headerEnd(data, searched)
	}
	c.atHeader.Store(isInterim(data))
	c.repaired, c.chunks = appendRepaired(nil, data[:end])
	c.rest = append(data[end:], c.rest...)
	return nil
}

// headerEnd returns the offset after the first empty line that follows from, or -1.
func headerEnd(data []byte, from int) int {
	for {
		i := bytes.IndexByte(data[from:], '\n')
		if i < 0 {
			return -1
		}
		from += i + 1
		for _, empty := range [...]string{"\r\n", "\n"} {
			if bytes.HasPrefix(data[from:], []byte(empty)) {
				return from + len(empty)
			}
		}
	}
}

// isInterim reports whether a header is that of a 1xx response, which another header follows.
func isInterim(header []byte) bool {
	_, status, _ := bytes.Cut(header, []byte(" "))
	return bytes.HasPrefix(status, []byte("1")) && !bytes.HasPrefix(status, []byte("101"))
}

// appendRepaired rewrites a whole header so that net/http reads it as browsers do. It also returns a reader for the
// body if that is chunked, or else nil.
func appendRepaired(out, header []byte) (repaired []byte, chunks *chunkReader) {
	status, fields, _ := bytes.Cut(header, []byte("\n"))
	if rest, ok := bytes.CutPrefix(status, []byte("HTTP/2 ")); ok { // from a proxy that copies its upstream's
		out, status = append(out, "HTTP/1.1 "...), rest
	}
	out = append(append(out, status...), '\n')
	chunked := false
	for len(fields) > 0 {
		var field []byte
		field, fields = cutField(fields)
		name, value, ok := bytes.Cut(field, []byte(":"))
		name, value = bytes.TrimSpace(name), bytes.TrimSpace(value)
		switch {
		case !ok || !httpguts.ValidHeaderFieldName(string(name)):
		case equalFold(name, "Set-Cookie") && bytes.ContainsFunc(value, isControl):
		case equalFold(name, "Trailer"): // net/http refuses some of the names in it, and no trailer is used
		case equalFold(name, "Content-Length"):
			// net/http accepts equal lengths on separate lines, and refuses lengths that differ.
			for length := range bytes.SplitSeq(value, []byte(",")) {
				out = appendField(out, name, length)
			}
		case equalFold(name, "Transfer-Encoding"):
			for coding := range bytes.SplitSeq(value, []byte(",")) {
				coding = bytes.TrimSpace(coding)
				repeated := chunked && equalFold(coding, "chunked")
				if len(coding) > 0 && !repeated && !equalFold(coding, "identity") {
					out = appendField(out, name, coding)
					chunked = chunked || equalFold(coding, "chunked")
				}
			}
		default:
			out = appendField(out, name, value)
		}
	}
	if chunked && !bytes.HasPrefix(header, []byte("HTTP/1.0")) { // which has no chunks
		chunks = new(chunkReader)
	}
	return append(out, "\r\n"...), chunks
}

// cutField returns the first field, with the indented lines that continue it.
func cutField(fields []byte) (field, rest []byte) {
	end := 0
	for {
		end += bytes.IndexByte(fields[end:], '\n') + 1 // a whole header ends in a newline
		if end == len(fields) || fields[end] != ' ' && fields[end] != '\t' {
			return fields[:end], fields[end:]
		}
	}
}

// appendField writes a field on one line, with a space for each control byte.
func appendField(out, name, value []byte) []byte {
	out = append(append(out, name...), ": "...)
	for _, b := range value {
		if b == '\r' || b == '\n' || isControl(rune(b)) {
			b = ' '
		}
		out = append(out, b)
	}
	return append(out, "\r\n"...)
}

// isControl reports whether r is a control character other than white space.
func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' || r == 0x7f }

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

package transport

import (
	"bytes"
	"strconv"
)

// maxChunkLine is more than the size of any chunk takes to write. What follows it on the line is an extension.
const maxChunkLine = 64

// chunkReader follows a chunked body, to tell its data from the lines between the chunks.
type chunkReader struct {
	dataLeft uint64 // of the current chunk
	line     []byte // the start of the current line
	previous byte   // the latest byte of that line
	inTail   bool   // the last chunk has been read
}

// findBareLineFeed reads up to the first line feed without a carriage return that ends a line between chunks. It
// returns its index, or len(body).
func (r *chunkReader) findBareLineFeed(body []byte) int {
	for i := 0; i < len(body); {
		if r.dataLeft > 0 {
			n := min(r.dataLeft, uint64(len(body)-i))
			r.dataLeft -= n
			i += int(n)
			continue
		}
		before := r.previous
		r.previous = body[i]
		if body[i] == '\n' {
			r.endLine()
			if before != '\r' {
				return i
			}
		} else if len(r.line) < maxChunkLine {
			r.line = append(r.line, body[i])
		}
		i++
	}
	return len(body)
}

// endLine starts a chunk if the line gives the size of one. net/http refuses the lines that make no sense.
func (r *chunkReader) endLine() {
	digits, _, _ := bytes.Cut(r.line, []byte(";"))
	size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 64)
	if err == nil && !r.inTail {
		r.dataLeft, r.inTail = size, size == 0
	}
	r.line = r.line[:0]
}

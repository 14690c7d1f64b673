// Package coding undoes HTTP content encodings.
package coding

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Accept is the Accept-Encoding value that names every coding known here.
const Accept = "gzip, deflate, br, zstd"

const (
	maxLayers  = 3
	zstdWindow = 8 << 20 // RFC 9659
	bombSize   = 256 << 20
	bombRatio  = 200
	gzipMagic  = "\x1f\x8b"
	zstdMagic  = "\x28\xb5\x2f\xfd"
)

// ErrBomb reports content that grows far more than real content does.
var ErrBomb = fmt.Errorf("it expands past %d MiB, to over %d times its size", bombSize>>20, bombRatio)

// Parse returns the codings in Content-Encoding values, in the order they were applied. As in browsers, labels such
// as "none" and "utf-8" mean nothing.
func Parse(values []string) []string {
	var codings []string
	for _, value := range values {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			name = strings.TrimPrefix(strings.TrimSpace(name), "x-")
			switch name {
			case "gzip", "deflate", "br", "zstd":
				codings = append(codings, name)
			}
		}
	}
	return codings
}

// Packing returns the coding that a file of this name or media type has by nature, or "".
func Packing(name, mediaType string) string {
	extension := strings.ToLower(name[max(0, strings.LastIndexByte(name, '.')):])
	switch {
	case mediaType == "text/html": // a page about such a file
		return ""
	case extension == ".gz", extension == ".tgz", extension == ".svgz", strings.HasSuffix(mediaType, "gzip"):
		return "gzip"
	case extension == ".zst", extension == ".tzst", mediaType == "application/zstd":
		return "zstd"
	case extension == ".br":
		return "br"
	}
	return ""
}

// Pool reuses the decoders that nearly every page needs. The zero value is ready.
type Pool struct{ gzip sync.Pool }

// Reader yields decoded content.
type Reader struct {
	// Packed says that the file's own packing was left in place.
	Packed bool

	top     io.Reader
	wire    counter
	decoded int64
	closers []func()
}

// NewReader undoes codings. Servers often declare a file's own packing as an encoding, so where the innermost coding
// is the packing, it is undone only if there is another like it inside.
func (p *Pool) NewReader(wire io.Reader, codings []string, packing string) (*Reader, error) {
	if len(codings) > maxLayers {
		return nil, fmt.Errorf("more than %d layers", maxLayers)
	}
	r := &Reader{wire: counter{Reader: wire}}
	r.top = &r.wire
	for i, coding := range slices.Backward(codings) {
		in := bufio.NewReaderSize(r.top, 8<<10)
		r.top = in
		_, err := in.Peek(1)
		if errors.Is(err, io.EOF) {
			break // an empty body, however it is labelled
		}
		if err == nil && i == 0 && coding == packing && !p.packedTwice(in, packing) {
			r.Packed = true
			break
		}
		if err == nil {
			err = p.push(r, in, coding)
		}
		if err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// push puts a decoder of in on top of r.
func (p *Pool) push(r *Reader, in *bufio.Reader, coding string) (err error) {
	switch coding {
	case "gzip":
		z, ok := p.gzip.Get().(*gzip.Reader)
		if !ok {
			z = new(gzip.Reader)
		}
		r.closers = append(r.closers, func() { p.gzip.Put(z) })
		m := &members{z: z, in: in}
		r.top, err = m, m.next()
	case "deflate":
		// The name means zlib's format, but many servers send the bare stream.
		if h, _ := in.Peek(2); len(h) == 2 && h[0]&0x0f == 8 && (uint(h[0])<<8|uint(h[1]))%31 == 0 {
			r.top, err = zlib.NewReader(in)
		} else {
			r.top = flate.NewReader(in)
		}
	case "br":
		r.top = brotli.NewReader(in)
	case "zstd":
		var z *zstd.Decoder
		z, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
		if err == nil {
			r.top, r.closers = z, append(r.closers, z.Close)
		}
	}
	return err
}

// packedTwice reports whether undoing coding would reveal the same format again.
func (p *Pool) packedTwice(in *bufio.Reader, coding string) bool {
	head, _ := in.Peek(in.Size())
	if coding == "zstd" {
		// A block is decoded only when whole, but packed data goes into it as it is, right after the headers.
		return len(head) > len(zstdMagic) && bytes.Contains(head[1:min(len(head), 32)], []byte(zstdMagic))
	}
	trial, err := p.NewReader(bytes.NewReader(head), []string{coding}, "")
	if err != nil {
		return false
	}
	defer trial.Close()
	var magic [len(gzipMagic)]byte
	_, _ = io.ReadFull(trial, magic[:]) // a short read leaves no match
	return string(magic[:]) == gzipMagic
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.top.Read(p)
	r.decoded += int64(n)
	if r.decoded > bombSize && r.decoded > bombRatio*r.wire.n {
		return 0, ErrBomb
	}
	return n, err
}

// Close frees the decoders. It does not close the source.
func (r *Reader) Close() {
	for _, free := range r.closers {
		free()
	}
	r.closers = nil
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// members reads gzip members one after another and, as browsers do, ignores anything else after them.
type members struct {
	z  *gzip.Reader
	in *bufio.Reader
}

func (m *members) next() error {
	err := m.z.Reset(m.in)
	m.z.Multistream(false)
	return err
}

func (m *members) Read(p []byte) (int, error) {
	n, err := m.z.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	magic, err := m.in.Peek(len(gzipMagic))
	if string(magic) == gzipMagic {
		return n, m.next()
	}
	if err == nil {
		err = io.EOF
	}
	return n, err
}

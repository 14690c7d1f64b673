package fetch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math/bits"
	"os"
	"sync"
)

const (
	headSize    = 1024    // what Head keeps: as far as a page's charset is looked for
	memoryLimit = 1 << 20 // larger bodies stream to disk
	minBuffer   = 1 << 12
)

// Body is the decoded content of an answer, in memory or in a file. Several goroutines may read it at once.
// Nothing that it returned may be used after Close.
type Body struct {
	Size   int64
	SHA256 [sha256.Size]byte

	data    []byte // all of a body in memory; the head of one in a file
	path    string
	buf     *buffer
	release func() error
	// borrowed is set if the file is the user's own, which must stay as it is.
	borrowed bool
}

// BodyFromBytes returns a body that holds data, without copying it.
func BodyFromBytes(data []byte) *Body {
	return &Body{Size: int64(len(data)), SHA256: sha256.Sum256(data), data: data}
}

// BodyFromFile returns a body that replays a saved file, which it reads once for its hash. Close leaves the file.
func BodyFromFile(path string) (*Body, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return bodyIn(f)
}

// BorrowBody is [BodyFromFile] for a file of the user's that has just been opened. The body has no Path, so nothing
// can move or change the file.
func BorrowBody(f *os.File) (*Body, error) {
	b, err := bodyIn(f)
	if err != nil {
		return nil, err
	}
	b.borrowed = true
	return b, nil
}

// bodyIn hashes a file that has just been opened, and returns the body that stays in it.
func bodyIn(f *os.File) (_ *Body, err error) {
	hash := sha256.New()
	b := &Body{path: f.Name()}
	b.Size, err = io.Copy(hash, f)
	if err != nil {
		return nil, err
	}
	hash.Sum(b.SHA256[:0])
	if err := b.readHead(f); err != nil {
		return nil, err
	}
	return b, nil
}

// Replay is [BodyFromFile] for a caller that will read the body too: a file that Fetch would have kept in memory is
// read into memory, once.
func (c *Client) Replay(path string) (*Body, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() >= memoryLimit {
		return bodyIn(f)
	}
	saved := content{src: f, buffers: &c.buffers}
	defer saved.close()
	saved.fill(memoryLimit, info.Size())
	if !saved.ended() {
		return nil, cmp.Or(saved.err, fmt.Errorf("%s grew while it was read", path))
	}
	return saved.body(), nil
}

func (b *Body) readHead(r io.ReaderAt) error {
	b.data = make([]byte, min(b.Size, headSize))
	_, err := r.ReadAt(b.data, 0)
	return err
}

// Head returns the first 1,024 bytes, or all of a shorter body.
func (b *Body) Head() []byte { return b.data[:min(len(b.data), headSize)] }

// Path returns the file that holds the body, or "" when it is in memory or borrowed. The caller may rename the file
// away, after which Bytes and Open fail.
func (b *Body) Path() string {
	if b.borrowed {
		return ""
	}
	return b.path
}

// Bytes returns the whole body. One in memory is not copied; one in a file is read on each call.
func (b *Body) Bytes() ([]byte, error) {
	if b.path != "" {
		return os.ReadFile(b.path)
	}
	return b.data, nil
}

// View calls use with the whole body, which use must neither change nor keep. Unlike Bytes, it does not copy a body
// in a file where the system can map it.
func (b *Body) View(use func([]byte)) error {
	if b.path != "" {
		return viewFile(b.path, use)
	}
	use(b.data)
	return nil
}

func viewCopy(path string, use func([]byte)) error {
	data, err := os.ReadFile(path)
	if err == nil {
		use(data)
	}
	return err
}

// Open returns a new reader of the body, which the caller closes.
func (b *Body) Open() (io.ReadSeekCloser, error) {
	if b.path == "" {
		return memoryReader{bytes.NewReader(b.data)}, nil
	}
	f, err := os.Open(b.path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Close gives back the body's memory and removes its spool file, if that is still there. It may be called again,
// and on nil.
func (b *Body) Close() error {
	if b == nil {
		return nil
	}
	buf, release := b.buf, b.release
	b.data, b.buf, b.release = nil, nil, nil
	if buf != nil {
		buf.free()
	}
	if release != nil {
		return release()
	}
	return nil
}

type memoryReader struct{ *bytes.Reader }

func (memoryReader) Close() error { return nil }

// buffers pools memory in powers of two from minBuffer to memoryLimit.
type buffers [9]sync.Pool

type buffer struct {
	data []byte
	pool *sync.Pool
}

// get returns an empty buffer with room for size bytes, which is at most memoryLimit.
func (p *buffers) get(size int) *buffer {
	class := bits.Len(uint(max(size, 1)-1) / minBuffer)
	if b, ok := p[class].Get().(*buffer); ok {
		b.data = b.data[:0]
		return b
	}
	return &buffer{data: make([]byte, 0, minBuffer<<class), pool: &p[class]}
}

func (b *buffer) free() { b.pool.Put(b) }

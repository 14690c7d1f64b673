package seeds

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// errStopped unwinds a read whose consumer has left the loop.
var errStopped = errors.New("stopped")

// Read streams a source's seeds in constant memory. A bad entry is a [Seed]
// with a Problem. An error means that the rest of the source cannot be read or
// is ambiguous; it names the source and ends the sequence.
//
// Cancelling ctx ends a wait on a silent pipe at once, though one goroutine
// stays until that pipe next delivers or closes.
func Read(ctx context.Context, source Source, options Options) iter.Seq2[Seed, error] {
	return func(yield func(Seed, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		r := &reader{ctx: ctx, source: source, options: options, yield: yield}
		if err := r.read(); err != nil && !r.stopped {
			yield(Seed{}, fmt.Errorf("%s: %w", source, err))
		}
	}
}

// reader is one pass over one source.
type reader struct {
	ctx     context.Context
	source  Source
	options Options
	stream  *stream // nil for a regular file
	yield   func(Seed, error) bool
	stopped bool
	seeds   int64
	rows    int64
}

func (r *reader) emit(s Seed) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	s.Nth = max(s.Nth, 1)
	if s.Nth == 1 {
		r.rows++
	}
	s.Index, s.Row = r.seeds, r.rows-1
	r.seeds++
	r.stopped = r.stopped || !r.yield(s, nil)
	if r.stopped {
		return errStopped
	}
	return nil
}

func (r *reader) warn(message string) {
	if r.options.Warn != nil {
		r.options.Warn(fmt.Sprintf("%s: %s", r.source, message))
	}
}

func (r *reader) read() error {
	switch r.source.Kind {
	case KindURL:
		return r.readURLs(r.source.urls)
	case KindFolder:
		return r.readFolder(r.source.Path)
	case KindPicture:
		return r.readPicture(r.source.Path)
	default:
		return r.readFile(r.source)
	}
}

func (r *reader) readURLs(urls iter.Seq[string]) error {
	for text := range urls {
		var seed Seed
		seed.setURL(text)
		if err := r.emit(seed); err != nil {
			return err
		}
	}
	return nil
}

// readFile reads a list or a table, from a file or from standard input.
func (r *reader) readFile(source Source) error {
	var in io.Reader = os.Stdin
	if source.Kind == KindFile {
		file, err := os.Open(source.Path)
		if err != nil {
			return errors.Unwrap(fileError(source.Path, err))
		}
		defer file.Close()
		in = file
	} else if r.options.Stdin != nil {
		in = r.options.Stdin
	}
	data := bufio.NewReaderSize(in, bufferSize)
	if !source.isRegularFile() {
		r.stream = newStream(r.ctx, in)
		data.Reset(r.stream)
	}

	magic, err := data.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	ext := filepath.Ext(strings.TrimSuffix(strings.ToLower(source.Path), ".gz"))
	switch string(magic) {
	case "PAR1":
		if file, ok := in.(*os.File); ok && r.stream == nil {
			return r.readParquet(file)
		}
		return errors.New("a Parquet table cannot be read from a pipe: give its file name")
	case "PK\x03\x04":
		r.stream = nil // The whole workbook is read before its first row.
		return r.readWorkbook(data)
	case "\xD0\xCF\x11\xE0":
		return errNotXLSX
	}
	if bytes.HasPrefix(magic, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(data)
		if err != nil {
			return err
		}
		return r.readText(unpacked, ext)
	}
	return r.readText(data, ext)
}

// readText tells the text formats apart, by content where that is enough.
func (r *reader) readText(in io.Reader, ext string) error {
	text := bufio.NewReaderSize(decodeText(in), bufferSize)
	first, err := firstVisibleByte(text)
	if err != nil {
		return err
	}
	byLine := ext == ".jsonl" || ext == ".ndjson"
	if byLine || ext == ".json" || !isCSVExt(ext) && (first == '{' || first == '[' && !startsWithIPv6(text)) {
		return r.readJSON(text, byLine)
	}

	lines := newLines(text)
	head, err := r.readHead(lines)
	if err != nil {
		return err
	}
	if len(head) > 0 && strings.ContainsRune(head[0].text, 0) {
		return errors.New("this is not UTF-8 text, nor any format that holds seeds: " +
			"a list, CSV, TSV, .xlsx, JSON, JSON Lines or Parquet")
	}
	if format, isTable := detectCSV(head, ext, r.options); isTable {
		return r.readCSV(lines, format)
	}
	return r.readList(lines)
}

// sampleSize is how many lines or rows are looked at to learn a table's shape.
const sampleSize = 100

// sampled reports whether a sample of n lines and size bytes is complete. A
// stream's ends at its first URL, so that no seed waits for later ones.
func (r *reader) sampled(n, size int, lastHasURL bool) bool {
	return n >= sampleSize || size >= MaxLine || r.stream != nil && lastHasURL
}

// readHead returns the first lines and leaves them to be read again.
func (r *reader) readHead(lines *lines) ([]line, error) {
	var head []line
	for size := 0; ; {
		l, ok := lines.next()
		if !ok {
			break
		}
		head, size = append(head, l), size+len(l.text)
		hasURL := !isComment(l.text) && (strings.Contains(l.text, "://") || startsWithAddress(l.text))
		if r.sampled(len(head), size, hasURL) {
			break
		}
	}
	lines.unread(head)
	if len(head) == 0 {
		return nil, lines.err()
	}
	return head, nil
}

// firstVisibleByte peeks past white space. It returns 0 if it finds nothing else.
func firstVisibleByte(text *bufio.Reader) (byte, error) {
	for n := 1; ; n++ {
		start, err := text.Peek(n)
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n", rune(start[n-1])) {
			return start[n-1], nil
		}
	}
}

func startsWithIPv6(text *bufio.Reader) bool {
	start, _ := text.Peek(text.Buffered())
	host, _, _ := strings.Cut(trim(string(start)), "]")
	return !strings.Contains(host, "/") && impliedScheme(host+"]") == "http"
}

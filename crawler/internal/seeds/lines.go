package seeds

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

var (
	errTooLong = errors.New("the entry is longer than the limit of 1 MiB")
	errNotUTF8 = errors.New(`the text is not UTF-8: save the file as UTF-8 ("CSV UTF-8" in a spreadsheet)`)
)

// decodeText reads UTF-8, or the encoding that a byte order mark names.
func decodeText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

type line struct {
	number  int
	text    string // empty if tooLong
	tooLong bool
}

// lines splits text at LF, CRLF or CR, and steps over lines beyond MaxLine.
type lines struct {
	scanner *bufio.Scanner
	in      io.Reader
	failure error // of in
	again   []line
	count   int
	afterCR bool
	tooLong bool
}

func newLines(text io.Reader) *lines {
	ls := &lines{in: text}
	ls.scanner = bufio.NewScanner(ls)
	ls.scanner.Buffer(make([]byte, bufferSize), MaxLine+2)
	ls.scanner.Split(ls.split)
	return ls
}

// Read remembers a read error, because the scanner shows it to split as an
// ordinary end of file. Half a URL from a truncated file must not become a seed.
func (ls *lines) Read(p []byte) (int, error) {
	n, err := ls.in.Read(p)
	if !errors.Is(err, io.EOF) {
		ls.failure = err
	}
	return n, err
}

func (ls *lines) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if ls.afterCR && bytes.HasPrefix(data, []byte("\n")) {
		advance, data = 1, data[1:]
	}
	ls.afterCR = ls.afterCR && advance == 0 && len(data) == 0
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end >= 0:
		ls.afterCR = data[end] == '\r'
		return advance + end + 1, data[:end], nil
	case atEOF && ls.failure == nil && (len(data) > 0 || ls.tooLong):
		return advance + len(data), data, nil
	case len(data) > MaxLine:
		ls.tooLong = true
		return advance + len(data), nil, nil
	}
	return advance, nil, nil
}

func (ls *lines) next() (l line, ok bool) {
	if len(ls.again) > 0 {
		l, ls.again = ls.again[0], ls.again[1:]
		return l, true
	}
	if !ls.scanner.Scan() {
		return line{}, false
	}
	ls.count++
	l = line{number: ls.count, tooLong: ls.tooLong || len(ls.scanner.Bytes()) > MaxLine}
	ls.tooLong = false
	if !l.tooLong {
		l.text = ls.scanner.Text()
	}
	return l, true
}

// unread makes next return these lines first.
func (ls *lines) unread(again []line) {
	if len(again) > 0 {
		ls.again = slices.Concat(again, ls.again)
	}
}

// err returns what ended the lines, if not the end of the text.
func (ls *lines) err() error { return ls.failure }

func isComment(text string) bool { return strings.HasPrefix(trim(text), "#") }

func startsWithAddress(text string) bool {
	first, _, _ := strings.Cut(trim(text), "\t")
	return isAddress(first)
}

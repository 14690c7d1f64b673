// Package display is all that the command shows: logs, live progress, the
// opening line and the closing summary.
package display

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Line makes outside text safe to show on one line. Control characters, and
// those that reorder text, become \uXXXX, which also keeps JSON valid.
func Line(text string) string { return escape(text, "") }

// escape is Line, but lets the characters of keep pass.
func escape(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Writer escapes as [Line] does, except for line feeds and tabs, so that nothing
// written to it can drive a terminal. Writing never fails: a job goes on when
// its reader, such as head, has left. It is safe for concurrent use.
type Writer struct {
	mu  sync.Mutex
	out io.Writer
	err error
}

// NewWriter returns a Writer to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Write takes whole characters.
func (w *Writer) Write(p []byte) (int, error) {
	text := escape(string(p), "\n\t")
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		_, w.err = io.WriteString(w.out, text)
	}
	return len(p), nil
}

// Err returns the first error in writing, unless the reader merely left.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(w.err, syscall.EPIPE) {
		return nil
	}
	return w.err
}

// Size returns a number of bytes as people read it.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Span returns a duration to the precision that matters at its length.
func Span(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// plural returns "1 URL" or "1,200 URLs".
func plural(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, noun+"s")
}

// Package warc writes WARC 1.1 files with one gzip member per record.
//
// It has two halves. [Encoder.Encode] turns one exchange into compressed records and
// may run on many goroutines. An [Archive] appends those bytes to its files, so
// an exchange that is encoded but never appended leaves no trace.
//
// It is not for import by other modules.
package warc

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
)

const softwareField = "software: crawl\r\n"

// field is a named field of a record's header. It is left out when empty.
type field struct{ name, value string }

// record is a WARC record whose block is head followed by body.
type record struct {
	kind, id    string
	date        time.Time
	contentType string
	fields      []field
	head        []byte
	body        io.ReadSeeker // nil for none
	bodySize    int64
}

func newID() string { return "<" + uuid.New().URN() + ">" }

// write adds the record to w as one gzip member, compressed by zw. It reads the
// body twice, because the block's digest stands before the block.
func (r record) write(w io.Writer, zw *gzip.Writer) error {
	block := sha256.New()
	block.Write(r.head)
	if err := r.copyBody(block); err != nil {
		return err
	}
	fields := append([]field{
		{"WARC-Type", r.kind},
		{"WARC-Record-ID", r.id},
		{"WARC-Date", formatDate(r.date)},
	}, r.fields...)
	fields = append(fields,
		field{"WARC-Block-Digest", digest(hex.EncodeToString(block.Sum(nil)))},
		field{"Content-Type", r.contentType},
		field{"Content-Length", strconv.FormatInt(int64(len(r.head))+r.bodySize, 10)},
	)
	start := bytes.NewBufferString("WARC/1.1\r\n")
	for _, f := range fields {
		if strings.ContainsAny(f.value, "\r\n") {
			return fmt.Errorf("%s holds a line break", f.name)
		}
		if f.value != "" {
			start.WriteString(f.name + ": " + f.value + "\r\n")
		}
	}
	start.WriteString("\r\n")
	start.Write(r.head)

	zw.Reset(w)
	if _, err := start.WriteTo(zw); err != nil {
		return err
	}
	if err := r.copyBody(zw); err != nil {
		return err
	}
	if _, err := io.WriteString(zw, "\r\n\r\n"); err != nil {
		return err
	}
	return zw.Close()
}

func (r record) copyBody(w io.Writer) (err error) {
	var n int64
	if r.body != nil {
		_, err = r.body.Seek(0, io.SeekStart)
		if err == nil {
			n, err = io.Copy(w, r.body)
		}
	}
	if err == nil && n != r.bodySize {
		return fmt.Errorf("the body has %d bytes, not %d", n, r.bodySize)
	}
	return err
}

func formatDate(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

func digest(sha256Hex string) string { return "sha256:" + sha256Hex }

// EncodeInfo writes the warcinfo record that starts the file of this name.
func EncodeInfo(w io.Writer, name string, date time.Time) error {
	return record{
		kind: "warcinfo", id: newID(), date: date, contentType: "application/warc-fields",
		fields: []field{{"WARC-Filename", name}},
		head: []byte(softwareField + "format: WARC File Format 1.1\r\n" +
			"conformsTo: https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/\r\n"),
	}.write(w, gzip.NewWriter(w))
}

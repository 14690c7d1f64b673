package steps

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/warc"
)

// WARCOutputID is marked once a URL's exchange is in a WARC file.
const WARCOutputID = "warc"

type warcStep struct {
	encoder warc.Encoder
	spool   *files.Spool
}

// NewWARC returns the step that encodes each exchange as WARC records.
func NewWARC(_ context.Context, env *part.Env) (part.Step, error) {
	if !env.Policy.WARC {
		return nil, nil
	}
	return &warcStep{spool: env.Output.Spool}, nil
}

func (*warcStep) Name() string { return "warc" }
func (*warcStep) Version() int { return 1 }

func (*warcStep) Plan(doc *part.Document) []part.PlannedOutput {
	if doc.Response == nil && doc.Body != nil {
		return nil // a saved file was read back, and no server was asked
	}
	return []part.PlannedOutput{{ID: WARCOutputID, NeedsResponse: true, DespiteFailure: true}}
}

func (s *warcStep) Run(_ context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	record, err := s.Record(doc)
	if err != nil {
		return part.Result{}, err
	}
	return part.Result{Records: []part.Record{record}}, nil
}

// Record implements [part.ExchangeRecorder]. The records of a body on disk are staged on disk.
func (s *warcStep) Record(doc *part.Document) (record part.Record, err error) {
	body, err := doc.Body.Open()
	if err != nil {
		return record, err
	}
	defer body.Close()
	// A revisit record finds the response that it confirms by this date.
	date := time.Now()
	if doc.Response.Status/100 == 2 && doc.Copy != nil && doc.Copy.Captured != nil {
		date = *doc.Copy.Captured
	}
	var earlier warc.Capture
	if doc.Response.Status == http.StatusNotModified {
		earlier.SHA256 = doc.Previous.SHA256
		if doc.Previous.Captured != nil {
			earlier.Date = *doc.Previous.Captured
		}
	}
	encode := func(w io.Writer) error {
		return s.encoder.Encode(w, warc.Exchange{
			Earlier: earlier, Truncated: doc.Response.Truncated,
			URL: doc.URL.WithoutRoute().String(), Date: date, Proto: doc.Response.Proto, Status: doc.Response.Status,
			RequestHeader: doc.Response.RequestHeader, ResponseHeader: doc.Response.Header,
			Body: body, Size: doc.Body.Size, SHA256: hex.EncodeToString(doc.Body.SHA256[:]),
		})
	}
	if doc.Body.Path() != "" {
		record.File, err = s.spool.Write(encode)
		return record, err
	}
	var buffer bytes.Buffer
	err = encode(&buffer)
	return part.Record{Data: buffer.Bytes()}, err
}

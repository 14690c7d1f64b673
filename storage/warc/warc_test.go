package warc

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
)

type parsed struct {
	textproto.MIMEHeader
	block string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// parse checks that each gzip member is one record with a true length and digest.
func parse(t *testing.T, data []byte) (records []parsed) {
	t.Helper()
	for in := bytes.NewReader(data); in.Len() > 0; {
		member, err := gzip.NewReader(in)
		must(t, err)
		member.Multistream(false)
		text := textproto.NewReader(bufio.NewReader(member))
		version, _ := text.ReadLine()
		header, err := text.ReadMIMEHeader()
		must(t, err)
		rest, err := io.ReadAll(text.R)
		must(t, err)
		block, ended := bytes.CutSuffix(rest, []byte("\r\n\r\n"))
		if version != "WARC/1.1" || !ended || header.Get("Content-Length") != strconv.Itoa(len(block)) ||
			header.Get("WARC-Block-Digest") != fmt.Sprintf("sha256:%x", sha256.Sum256(block)) {
			t.Fatalf("bad record: %s %v %q", version, header, rest)
		}
		records = append(records, parsed{header, strings.ReplaceAll(string(block), "\r\n", "|")})
	}
	return records
}

func exchange(status int, request, response http.Header) Exchange {
	return Exchange{
		URL: "https://me:secret@a.test/50%.html?q=@#top", Date: time.Unix(1, 0), Proto: "HTTP/2.0", Status: status,
		RequestHeader: request, ResponseHeader: response, Withheld: []string{"x-api-key"},
		Body: strings.NewReader("hello"), Size: 5,
	}
}

func encoded(t testing.TB, x Exchange) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	must(t, new(Encoder).Encode(&out, x))
	return &out
}

func TestEncode(t *testing.T) {
	const get = "GET /50%.html?q=@ HTTP/1.1|Host: a.test|"
	secret := []string{"secret"}
	for name, c := range map[string]struct {
		x                 Exchange
		request, response string
	}{
		"secrets": {
			exchange(200,
				http.Header{"Authorization": secret, "cookie": secret, "Proxy-Authorization": secret, "X-Api-Key": secret},
				http.Header{"Set-Cookie": secret, "X-A": {"b\r\n\r\nc"}}),
			get + "|",
			"HTTP/1.1 200 OK|Content-Length: 5|X-A: b    c||hello",
		},
		"decoded": {
			exchange(200, nil, http.Header{"Content-Encoding": {"br"}, "Content-Length": {"9"}}),
			get + "|",
			"HTTP/1.1 200 OK|Content-Length: 5|X-Archive-Orig-Content-Encoding: br|X-Archive-Orig-Content-Length: 9||hello",
		},
		"resumed": {
			exchange(206, http.Header{"Range": {"bytes=2-"}}, http.Header{"Content-Range": {"bytes 2-4/5"}}),
			get + "|",
			"HTTP/1.1 200 OK|Content-Length: 5|X-Archive-Orig-Content-Range: bytes 2-4/5||hello",
		},
		"a part": {
			exchange(206, nil, http.Header{"Content-Range": {"bytes 0-4/9"}}),
			get + "|",
			"HTTP/1.1 206 Partial Content|Content-Length: 5|Content-Range: bytes 0-4/9||hello",
		},
	} {
		before := c.x.ResponseHeader.Clone()
		records := parse(t, encoded(t, c.x).Bytes())
		response, request := records[0], records[1]
		payload := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("hello")))
		want := []string{
			"response", c.response, c.request, payload, "https://a.test/50%.html?q=@", "h2", response.Get("WARC-Record-ID"),
		}
		got := []string{
			response.Get("WARC-Type"), response.block, request.block, response.Get("WARC-Payload-Digest"),
			response.Get("WARC-Target-URI"), response.Get("WARC-Protocol"), request.Get("WARC-Concurrent-To"),
		}
		if diff := cmp.Diff(want, got) + cmp.Diff(before, c.x.ResponseHeader); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEncodeRefusesABrokenRecord(t *testing.T) {
	short, split := exchange(200, nil, nil), exchange(200, nil, nil)
	short.Size, split.URL = 6, "http://a.test/\r\nX: y"
	for _, x := range []Exchange{short, split} {
		if err := new(Encoder).Encode(io.Discard, x); err == nil {
			t.Errorf("%+v was accepted", x)
		}
	}
}

// kinds lists the first letters of the record types in a file.
func kinds(t *testing.T, dir string, number int) (letters string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, FileName(number)))
	must(t, err)
	for _, r := range parse(t, data) {
		letters += map[string]string{"warcinfo": "I", "response": "R", "request": "q"}[r.Get("WARC-Type")]
	}
	return letters
}

func TestArchiveResumes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "warc")
	one := encoded(t, exchange(200, nil, nil)).Bytes()
	open := func(committed map[string]int64, appends int) *Archive {
		a, err := Open(dir, int64(2*len(one)), committed)
		must(t, err)
		for range appends {
			must(t, a.Append(bytes.NewReader(one)))
		}
		t.Cleanup(func() { a.Close() })
		return a
	}
	a := open(nil, 1)
	committed := a.Lengths()
	err := a.Append(io.MultiReader(bytes.NewReader(one[:9]), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) || kinds(t, dir, 0) != "IRq" {
		t.Fatalf("a failed append: %v", err)
	}
	must(t, a.Close())
	must(t, open(committed, 5).Close()) // fills files 0 to 2, and is never committed
	stranger := filepath.Join(dir, FileName(1))
	must(t, os.WriteFile(stranger, []byte("not ours"), 0o666))

	a = open(committed, 2)
	must(t, errors.Join(a.Sync(), a.Close()))
	if got := kinds(t, dir, 0) + " " + kinds(t, dir, 2); got != "IRqRq IRq" || len(a.Lengths()) != 2 {
		t.Errorf("got %s, %v", got, a.Lengths())
	}
	if data, _ := os.ReadFile(stranger); string(data) != "not ours" {
		t.Error("a stranger's file was changed")
	}

	must(t, os.Remove(filepath.Join(dir, FileName(2))))
	open(a.Lengths(), 1)
	if kinds(t, dir, 3) != "IRq" {
		t.Error("the name of a file that was moved away was not passed over")
	}
	must(t, os.Truncate(filepath.Join(dir, FileName(0)), 10))
	if _, err := Open(dir, 0, committed); err == nil {
		t.Error("a file that lost records was accepted")
	}
}

func BenchmarkEncode(b *testing.B) {
	page, err := os.ReadFile("exchange.go")
	must(b, err)
	x := exchange(200, nil, nil)
	x.Body, x.Size = bytes.NewReader(page), int64(len(page))
	b.SetBytes(x.Size)
	b.ReportAllocs()
	var encoder Encoder
	for b.Loop() {
		must(b, encoder.Encode(io.Discard, x))
	}
}

func TestARevisitPointsAtTheEarlierCapture(t *testing.T) {
	original := exchange(200, nil, nil)
	first := parse(t, encoded(t, original).Bytes())[0]
	again := exchange(304, http.Header{"If-None-Match": {"1"}}, http.Header{"Etag": {"1"}})
	again.Date = original.Date.Add(time.Hour)
	again.Earlier = Capture{Date: original.Date, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("hello")))}
	revisit := parse(t, encoded(t, again).Bytes())[0]

	want := []string{"revisit", "", first.Get("WARC-Date"), first.Get("WARC-Payload-Digest")}
	got := []string{
		revisit.Get("WARC-Type"), revisit.block, revisit.Get("WARC-Refers-To-Date"), revisit.Get("WARC-Payload-Digest"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyACutBodyIsMarked(t *testing.T) {
	for truncated, want := range map[bool]string{true: "length", false: ""} {
		x := exchange(404, nil, nil)
		x.Truncated = truncated
		if got := parse(t, encoded(t, x).Bytes())[0].Get("WARC-Truncated"); got != want {
			t.Errorf("WARC-Truncated is %q, want %q", got, want)
		}
	}
}

package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func encode(coding string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "bare":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func serveEncoded(t *testing.T, label, mediaType string, wire []byte) string {
	return testServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", label)
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write(wire)
	})
}

func TestContentEncodings(t *testing.T) {
	data, large := noise(50_000), bytes.Repeat([]byte("large "), 400_000)
	gz, zst := encode("gzip", data), encode("zstd", data)
	c := testClient(t, Options{})
	for _, tc := range []struct {
		path, label, mediaType string
		wire, want             []byte
	}{
		{"gzip", "X-GZIP", "", gz, data},
		{"zlib", "deflate", "", encode("deflate", data), data},
		{"bare", "deflate", "", encode("bare", data), data},
		{"brotli", "br", "", encode("br", data), data},
		{"zstd", "zstd", "", zst, data},
		{"large", "gzip", "", encode("gzip", large), large},
		{"layers", "gzip, br", "", encode("br", gz), data},
		{"members", "gzip", "", slices.Concat(gz, gz), slices.Concat(data, data)},
		{"trailing", "gzip", "", slices.Concat(gz, []byte("\n")), data},
		{"empty", "gzip", "", nil, nil},
		{"no-coding", "UTF-8", "", data, data},
		{"a.tar.gz", "gzip", "application/x-tar", gz, gz},
		{"archive", "gzip", "application/x-gzip", gz, gz},
		{"twice.tgz", "gzip", "", encode("gzip", gz), gz},
		{"other.tgz", "br", "", encode("br", gz), gz},
		{"about.tar.gz", "gzip", "text/html", gz, data},
		{"a.tar.zst", "zstd", "", zst, zst},
		{"twice.zst", "zstd", "", encode("zstd", zst), zst},
	} {
		t.Run(tc.path, func(t *testing.T) {
			resp := mustFetch(t, c, seed(serveEncoded(t, tc.label, tc.mediaType, tc.wire)+"/"+tc.path))
			wantBody(t, resp, tc.want)
			if resp.Length >= 0 && resp.Length != resp.Body.Size {
				t.Errorf("length is %d", resp.Length)
			}
		})
	}
}

func TestBrokenEncodings(t *testing.T) {
	c := testClient(t, Options{})
	for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
		t.Run(coding, func(t *testing.T) {
			wire := encode(coding, noise(50_000))
			mustFail(t, c, seed(serveEncoded(t, coding, "", wire[:len(wire)/2])), CauseTruncated)
		})
	}
	mustFail(t, c, seed(serveEncoded(t, "gzip", "", []byte("this is plain text"))), CauseEncoding)

	bomb := seed(serveEncoded(t, "gzip, gzip", "",
		encode("gzip", bytes.Repeat(encode("gzip", make([]byte, 1<<20)), 1000))))
	bomb.MaxBytes = 2 << 20
	mustFail(t, c, bomb, CauseTooLarge)
}

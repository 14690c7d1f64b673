package seeds

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func collect(t testing.TB, source Source, options Options) (all []Seed, err error) {
	t.Helper()
	for seed, err := range Read(t.Context(), source, options) {
		if err != nil {
			return all, err
		}
		if seed.Index != int64(len(all)) {
			t.Errorf("seed %d has index %d", len(all), seed.Index)
		}
		all = append(all, seed)
	}
	return all, nil
}

// readAll reads content as a file of this name, or for "-" as a trickling pipe.
func readAll(t testing.TB, name, content string, options Options) ([]Seed, error) {
	t.Helper()
	if name == "-" {
		options.Stdin = iotest.OneByteReader(strings.NewReader(content))
		return collect(t, Source{Kind: KindStdin}, options)
	}
	return collect(t, Source{Kind: KindFile, Path: writeFile(t, name, content)}, options)
}

// brief gives "line URL caption" for each good seed and "line !" for each bad one.
func brief(all []Seed) string {
	var parts []string
	for _, s := range all {
		if s.Problem != nil {
			parts = append(parts, fmt.Sprintf("%d !", s.Line))
		} else {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%d %s %s", s.Line, s.URL, s.Caption)))
		}
	}
	return strings.NewReplacer("http://a.test", "").Replace(strings.Join(parts, " | "))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestFormats(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String("URL\tCaption\r\nhttp://a.test/1\tcafé\r\n")
	long := strings.Repeat("x", MaxLine)
	// In these, @ stands for http://a.test. Files named *.both are also piped.
	for _, c := range []struct{ about, name, content, want string }{
		{"saved on Windows", "l.both", "\uFEFF# list\r\n\r\n@/w_1,h_2/a\r\n  @/2 # note\r\n@/3#top",
			"3 /w_1,h_2/a | 4 /2 | 5 /3"},
		{"CR alone", "l.both", "@/1\r@/2\r", "1 /1 | 2 /2"},
		{"bad lines", "l.both", "broken link\n@/1,2\nsee, url\nftp://a.test/\n@/2 @/3\n@/4",
			"1 ! | 2 /1,2 | 3 ! | 4 ! | 5 ! | 6 /4"},
		{"typed or pasted", "l.both", "[::1]:8/a\nexample.com/b\n\"@/1\"\n<@/2>\n\uFEFF@/3",
			"1 http://[::1]:8/a | 2 https://example.com/b | 3 /1 | 4 /2 | 5 /3"},
		{"long lines", "l.txt", "@/1\n@/" + long + long + "\n@/3\n@/" + long, "1 /1 | 2 ! | 3 /3 | 4 !"},
		{"nothing", "l.both", "", ""},
		{"gzip", "t.both", gzipped("url,caption\nhttp://a.test/1,x\n"), "2 /1 x"},
		{"Unicode text", "t.both", utf16, "2 /1 café"},
		{"semicolons", "t.both", "sku;Caption;Image URL\n1;a, b, c, d;@/1,2\n;;\n2;c;@/2\n", "2 /1,2 a, b, c, d | 4 /2 c"},
		{"sep=", "t.both", "sep=:\nurl:caption\n\"@/1\":x", "3 /1 x"},
		{"title rows", "t.csv", "Image links,,\nSource,@/shop,\n,,\nsku,link,caption\n1,@/1,x\n", "5 /1 x"},
		{"unnamed URL column", "t.both", "sku,photo,caption\n1,,x\n2,@/2,y\n", "2 ! | 3 /2 y"},
		{"dotted names", "t.csv", "product.id,image.link\n1,@/1\n", "2 /1"},
		{"joined exports", "t.csv", "url,caption\n@/1,x\nurl,caption\n# c\n@/2,y\n", "2 /1 x | 5 /2 y"},
		{"a first cell with #", "t.csv", "#,url\n#1,@/1\n", "2 /1"},
		{"one column", "t.csv", "url\n@/w_1,h_2/a\nbad, link\n\"@/2\"", "2 /w_1,h_2/a | 3 ! | 4 /2"},
		{"no header", "t.csv", "@/1\n@/w_1,h_2/a", "1 /1 | 2 /w_1,h_2/a"},
		{"quoted breaks", "t.csv", "caption,url\n\"a\r\n\"\"b\"\"\n\nc\",@/1\nd,@/2", "2 /1 a\n\"b\"\n\nc | 6 /2 d"},
		{"stray quotes", "t.tsv", "caption\turl\n\"Hi\" she said\t@/1\n\"open\t@/2\n5\"\t@/3\n\"end\t@/4",
			`2 /1 "Hi" she said | 3 /2 "open | 4 /3 5" | 5 /4 "end`},
		{"ragged rows", "t.csv", "url,caption\n@/1\n@/2,a,b\n@/3,c,,\n", "2 /1 | 3 ! | 4 /3 c"},
		{"Latin-1", "t.csv", "url,caption\n@/1,caf\xe9\n@/2,tea", "2 ! | 3 /2 tea"},
		{"JSON Lines", "t.both",
			`{"URL":"@/1","caption":"x"}` + "\n{\"url\n\n" + `{"caption":NaN,"url":"@/NaN","n":-Infinity}` + "\n{}",
			"1 /1 x | 2 ! | 4 /NaN | 5 !"},
		{"JSON array", "t.both", ` [{"url":"@/1","caption":"\"NaN"}, 7, {"url":"@/3","n":-1}]`, `1 /1 "NaN | 2 ! | 3 /3`},
		{"JSON strings", "t.jsonl", `["@/1","@/2"]`, "1 /1 | 2 /2"},
		{"indented objects", "t.both", "{\n \"src\": \"@/1\"\n}\n{\n \"src\": \"@/2\"\n}\n", "1 /1 | 2 /2"},
	} {
		names := []string{c.name}
		if strings.HasSuffix(c.name, ".both") {
			names = append(names, "-")
		}
		if c.about != "gzip" {
			c.content = strings.ReplaceAll(c.content, "@", "http://a.test")
		}
		for _, name := range names {
			all, err := readAll(t, name, c.content, Options{})
			if got := brief(all); err != nil || got != c.want {
				t.Errorf("%s, as %s:\n got %q, %v\nwant %q", c.about, name, got, err, c.want)
			}
		}
	}
}

func TestUnreadableSources(t *testing.T) {
	for _, c := range []struct {
		name, content string
		options       Options
		want          string
	}{
		{"t.csv", "page,photo\nhttp://a.test/,http://a.test/1", Options{},
			`choose among "page", "photo" with input.url_column`},
		{"t.csv", "a,b\n1,2", Options{}, `no column holds URLs`},
		{"t.csv", "url,title\nhttp://a.test/,x", Options{CaptionColumn: "titel"}, `did you mean "title"?`},
		{"t.csv", "url,h\nhttp://a.test/,x", Options{HashColumn: "h", HashAlgorithm: "crc"}, `"crc" is not one of`},
		{"t.xlsx", "PK\x03\x04....", Options{}, "damaged or incomplete"},
		{"t.xls", "\xD0\xCF\x11\xE0", Options{}, "CSV UTF-8"},
		{"t.txt", "h\x00t\x00t\x00p\x00", Options{}, "not UTF-8 text"},
		{"t.parquet", "PAR1 cut short", Options{}, "damaged or incomplete"},
		{"-", "PAR1", Options{}, "from a pipe"},
		{"t.json", `{"url":{"0":"http://a.test/"}}`, Options{}, `orient="records"`},
		{"t.json", `[{"url":"http://a.test/"}`, Options{}, "row 2 of the JSON"},
		{"t.json", `["http://a.test/"] ["http://a.test/2"]`, Options{}, "more text follows"},
		{"t.json", `["` + strings.Repeat("x", 2*MaxLine) + `"]`, Options{}, "1 MiB"},
	} {
		if _, err := readAll(t, c.name, c.content, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestTruncatedGzipGivesNoHalfURL(t *testing.T) {
	var list strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&list, "http://a.test/%d/end\n", i*7919)
	}
	packed := gzipped(list.String())
	all, err := readAll(t, "l.gz", packed[:len(packed)/2], Options{})
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(all) == 0 || !strings.HasSuffix(all[len(all)-1].Raw, "/end") {
		t.Errorf("got %d seeds and %v", len(all), err)
	}
}

func TestColumns(t *testing.T) {
	const md5 = "d41d8cd98f00b204e9800998ecf8427e"
	all, err := readAll(t, "t.tsv", "a cat\thttp://me:secret@a.test/1\t007\t"+md5, Options{CaptionColumn: "1",
		HashColumn: "4"})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(all[0].Raw, all[0].User, all[0].Checksum, all[0].Columns)
	want := "http://a.test/1 me:secret md5=" + md5 + " [{1 s c false a cat} {2 s u false http://a.test/1} {3 s  false " +
		"007} {4 s  false " + md5 + "}]\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestAria2Options(t *testing.T) {
	all, err := readAll(t, "l.txt", `  header=Authorization: secret
http://a.test/1	http://b.test/1	ftp://c.test/1
  out=../x.iso
	dir=isos/
  # note
  checksum=SHA-1=DA39A3EE5E6B4B0D3255BFEF95601890AFD80709
  header=X-A: b=c
  priority=-2
  timeout=90
  http-passwd=p
  http-user=u
  split=4
http://a.test/2
  all-proxy=http://me:secret@p.test
http://a.test/3
  header=secret
http://me:secret@a b/
`, Options{})
	if got := brief(all); err != nil || got != "1 ! | 2 /1 | 13 ! | 15 ! | 17 !" {
		t.Fatal(got, err)
	}
	s := all[1]
	got := fmt.Sprintln(s.Mirrors, s.Out, s.Checksum.Algorithm, s.Priority, s.Timeout, s.User, s.Ignored)
	if want := "[http://b.test/1] isos/../x.iso sha-1 -2 1m30s u:p [mirrors that are not http or https " +
		"split=]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if diff := cmp.Diff(http.Header{"X-A": {"b=c"}}, s.Header); diff != "" {
		t.Error(diff)
	}
	if got := all[2].Problem.Error(); !strings.Contains(got, "all-proxy= on line 14") {
		t.Errorf("the option is not named: %s", got)
	}
	for _, s := range all {
		if text := fmt.Sprint(s.Raw, s.Problem); strings.Contains(text, "secret") {
			t.Errorf("a secret shows in %q", text)
		}
	}
}

func TestSlowPipe(t *testing.T) {
	for _, start := range []string{"http://a.test/1\n", "url,n\nhttp://a.test/1,2\n",
		`{"url":"http://a.test/1"}` + "\n", `["http://a.test/1",`} {
		synctest.Test(t, func(t *testing.T) {
			in, out := io.Pipe()
			defer out.Close()
			go fmt.Fprint(out, start)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var got []string
			for seed, err := range Read(ctx, Source{Kind: KindStdin}, Options{Stdin: in}) {
				got = append(got, fmt.Sprintln(seed.URL, errors.Is(err, context.Canceled)))
				time.AfterFunc(time.Minute, cancel)
			}
			if diff := cmp.Diff([]string{"http://a.test/1 false\n", " true\n"}, got); diff != "" {
				t.Errorf("%q: %s", start, diff)
			}
		})
	}
}

func TestPausesDoNotCutOptionsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		go fmt.Fprint(out, "http://a.test/1\n out=a\nhttp://a.test/2\n")
		time.AfterFunc(time.Minute, func() {
			fmt.Fprint(out, " out=b\n")
			out.Close()
		})
		if all, err := collect(t, Source{Kind: KindStdin}, Options{Stdin: in}); err != nil || len(all) != 2 ||
			all[1].Out != "b" {
			t.Errorf("got %v, %v", all, err)
		}
	})
}

func TestLeavingTheLoop(t *testing.T) {
	for _, content := range []string{"http://a.test/1\nhttp://a.test/2", "url\nhttp://a.test/1\nhttp://a.test/2",
		`["http://a.test/1","http://a.test/2"]`} {
		for seed, err := range Read(t.Context(), Source{Kind: KindFile, Path: writeFile(t, "in", content)}, Options{}) {
			if err != nil || seed.Raw != "http://a.test/1" {
				t.Error(seed, err)
			}
			break // The runtime panics if Read yields again.
		}
	}
}

// The fixture was written by pyarrow, in two row groups.
func TestParquet(t *testing.T) {
	all, err := collect(t, Source{Kind: KindFile, Path: "testdata/types.parquet"}, Options{})
	if got := brief(all); err != nil || got != "1 https://a.test/1.jpg é | 2 https://a.test/2.jpg | 3 !" {
		t.Fatal(got, err)
	}
	var got []string
	for _, c := range all[0].Columns {
		got = append(got, fmt.Sprintf("%s %s %s", c.Name, c.Kind, c.Text))
	}
	want := []string{
		"bbox j [[0.1,0.2],[0.3]]", "URL s https://a.test/1.jpg", "caption s é", "width i 1", "sim f 0.31",
		"h u 18446744073709551615", "ok b true", "b y /w==", "day a 1969-01-02", "ts t 2020-01-02T03:04:05.000006Z",
		"dec d -1.50", `st j {"a":1,"b":"x"}`, `tags j ["x","y"]`, "nul _ ", "cat s p", `m j {"k":1}`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"bbox", "width", "ts", "dec", "st"} {
		if c := findColumn(all[1].Columns, name); !c.Null {
			t.Errorf("got %v, want a null", c)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range []string{"http://a.test/\n out=x", "t\nurl;b\nhttp://a.test/;\"x\ny\"",
		`[{"url":"http://a.test/","n":NaN}]`, "sep=,\n", "{\"a\":1}\n1"} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		all, _ := collect(t, Source{Kind: KindStdin}, Options{Stdin: strings.NewReader(content)})
		for _, s := range all {
			if _, err := s.Columns.MarshalJSON(); err != nil || s.Line < 1 || s.Problem == nil && s.URL.IsZero() {
				t.Errorf("got %+v, %v", s, err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const rows = 20_000
	for name, content := range map[string]string{
		"list.txt": strings.Repeat("https://example.com/images/1/photo.jpg\n", rows),
		"table.csv": "url,caption,n\n" + strings.Repeat("https://example.com/images/1/photo.jpg,\"a photo, small\",1\n",
			rows),
		"rows.jsonl": strings.Repeat(`{"url":"https://example.com/images/1/photo.jpg","caption":"a photo","n":1}`+"\n", rows),
	} {
		b.Run(name, func(b *testing.B) {
			source := Source{Kind: KindFile, Path: writeFile(b, name, content)}
			for b.Loop() {
				for _, err := range Read(b.Context(), source, Options{}) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

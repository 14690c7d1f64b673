package configs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func mustBuiltin(t testing.TB, kind Kind) *Profile {
	t.Helper()
	p, err := Builtin(kind)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func parseValid(text string) (*Profile, error) {
	p, err := Parse([]byte(text), "")
	if err != nil {
		return nil, err
	}
	return p, p.Validate()
}

func mustParse(t *testing.T, text string) *Profile {
	t.Helper()
	p, err := parseValid(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return p
}

func marshal(t *testing.T, p *Profile) string {
	t.Helper()
	data, err := p.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

const shop = `extends: scrape
seeds: [https://shop.example/]
scope: {depth: 3, exclude: ["*/cart/*"]}
stages:
  discover: {concurrency: 2, queue: 64, timeout: 10s}
  fetch: {concurrency: 6, per_host: 6, timeout: 30s, retries: 3}
  process: {concurrency: 4, queue: 64, timeout: 1m}
rules:
  - {match: "*/product/*", priority: 10, timeout: 3s, retries: 0}
follow: ["a.next", ".product a"]   # only these
extract:
  - name: product
    each: .product
    fields:
      title: h2
      price: {css: .price, type: number}
      link: {css: a, attr: href}
`

func TestFileOverridesOnlyWhatItNames(t *testing.T) {
	p := mustParse(t, shop)
	if p.Kind != KindScrape || p.Files != FilesNone || p.Scope.Depth != 3 {
		t.Errorf("kind %s, files %s, depth %s", p.Kind, p.Files, p.Scope.Depth)
	}
	got := []any{p.Stages.Fetch, p.Rules, []ExtractField(p.Extract[0].Fields)}
	want := []any{
		FetchStage{
			Concurrency: 6, Queue: 64, Timeout: 30 * time.Second, PerHost: 6, StallTimeout: 30 * time.Second, Retries: 3,
		},
		[]Rule{{Match: "*/product/*", Priority: 10, Timeout: 3 * time.Second, Retries: new(0)}},
		[]ExtractField{
			{Name: "title", Selector: "h2"}, {Name: "price", CSS: ".price", Type: "number"},
			{Name: "link", CSS: "a", Attr: "href"},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMarshalledProfilesLoadAsThemselves(t *testing.T) {
	t.Setenv("SITE_TOKEN", "x")
	t.Setenv("PASSWORD", "x")
	sources, _ := filepath.Glob("examples/*.yaml")
	sources = append(sources, write(t, filepath.Join(t.TempDir(), "shop.yaml"), shop+`
input: {url_column: "null", caption_column: "1.0", name: "{sku}-{size}"}
images: {sizes: [256x256, 64], background: "#000", max_aspect: 2.5}`))
	for _, source := range append(sources, names(Kinds()...)...) {
		p, err := Load(source)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.Validate(); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		again := mustParse(t, marshal(t, p))
		p.Extends, p.sources, again.sources = string(p.Kind), nil, nil
		secrets := cmp.Comparer(func(a, b Secret) bool { return a.Reveal() == b.Reveal() })
		if diff := cmp.Diff(p, again, secrets, cmp.AllowUnexported(Profile{}, Size{})); diff != "" {
			t.Errorf("%s:\n%s", source, diff)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	if err != nil {
		t.Fatal(err)
	}
	want := marshal(t, mustParse(t, shop))
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + shop,
		"CRLF":             strings.ReplaceAll(shop, "\n", "\r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + shop + "---\n",
		"other case":       strings.Replace(shop, "scrape", "Scrape", 1) + "items_format: JSONL\nwarc: No\n",
		"a list of one":    strings.Replace(shop, `["*/cart/*"]`, `"*/cart/*"`, 1),
		"empty section":    shop + "http:\n  # proxy: none yet\n",
		"merged keys": strings.NewReplacer("discover: {", "discover: &cpu {", "4, queue: 64,",
			"4, <<: *cpu,").Replace(shop),
	} {
		if diff := cmp.Diff(want, marshal(t, mustParse(t, text))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	for key, cases := range map[string]map[string]string{
		"limits.max_time": {"90": "1m30s", "0.5": "500ms", "1h30m": "1h30m", "2 days": "48h", "5 Min": "5m", "10m": "10m",
			"1d12h": "36h",
			"none":  "none", "0": "none", "-1s": "", "5 parsecs": "", "1h 30": "", "1,5s": "", "999999999d": "", "": ""},
		"limits.max_download": {
			"200k": "200kB", "1.5 GB": "1500MB", "64mib": "64MiB", "1MB/s": "1MB", "123": "123", "1,5MB": "", "-1": "",
			"9EiB": "",
		},
		"limits.max_failures": {"10": "10", "2.5 %": "2.5%", "101%": "", "NaN%": "", "-1": ""},
		"limits.max_pages":    {"1_000": "1000", "010": "10", "1.5": "", "1,000": ""},
		"scope.depth":         {"0": "0", "inf": "unlimited", "-2": ""},
		"images.sizes": {
			"1600, 800px,320X240": "1600,800,320x240", "256x256": "256x256", "0": "", "8x": "", "99999": "",
		},
		"images.format":     {"JPG": "jpeg", "auto": "auto", "tiff": ""},
		"images.background": {"Black": "#000000", "#f80": "#ff8800", "transparent": "transparent", "#12345": ""},
	} {
		for text, want := range cases {
			p := mustBuiltin(t, KindSite)
			if err := p.Set("--flag", key, text); (err != nil) != (want == "") || err == nil && p.Get(key) != want {
				t.Errorf("%s = %q gives %q, %v; want %q", key, text, p.Get(key), err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "the profile is empty",
		"https://a.test/\nhttps://b.test/":     "a list of URLs is a seed",
		"warc: true\nscpoe: {}":                "profile:2: scpoe: unknown key; did you mean scope?",
		"Seeds: []":                            "did you mean seeds?",
		"depth: 3":                             "did you mean scope.depth?",
		"scope.depth: 3":                       "did you mean scope: {depth: …}?",
		"stages:\n  fetch:\n    per-host: 2":   "profile:3: stages.fetch.per-host: unknown key; did you mean per_host?",
		"```yaml\nwarc: true\n```":             "remove the ``` lines",
		"warc:\u00a0true\nmirror: true":        "no-break spaces",
		"scope:\n\u00a0\u00a0depth: 1":         "no-break spaces",
		"seeds: 'https://a.test/?key=${HOME}'": "seeds[0]: ${VAR} is read only in",
		"kind: images":                         "kind: unknown key",
		"extends: imags": `profile:1: extends: "imags" is neither a built-in profile nor a file; ` +
			`did you mean images?`,
		"warc: true\nwarc: false":                   "profile:2: warc: already set on line 1",
		"warc: true\n---\nwarc: false":              "a second YAML document",
		"scope: 3":                                  "scope: expected keys and values",
		"output: [a]":                               "output: expected one value",
		"scope: {mode: hots}":                       "is not one of prefix, host, domain; did you mean host?",
		"scope:\n\tdepth: 1":                        "indent with spaces",
		"scope:\n  exclude: [*.pdf]":                "in quotes",
		"output: \"C:\\users\"":                     "single quotes",
		"output: caf\xe9 x":                         "save the file as UTF-8",
		"follow: #next\nwarc: true":                 "starts with # in quotes",
		"images:\n  background: #fff":               "starts with # in quotes",
		"stages: {fetch: {queue: 0}}":               "stages.fetch.queue: must be at least 1, not 0",
		"images: {sizes: 8, quality: 101}":          "must be at most 100",
		"rules:\n- match: a\n- priority: 1":         "profile:3: rules[1].match:",
		"follow:\n- a\n- 'a['":                      "profile:3: follow[1]:",
		"extends: download\nscope: {depth: 2}":      "profile:2: scope.depth: has no effect",
		"images: {quality: 50}":                     "add images.sizes or images.format",
		"images: {format: png, fit: cover}":         "without a size",
		"extends: dataset\nimages: {sizes: [1, 2]}": "a dataset has one size",
		"output: ftp://a/b":                         "a folder or s3://",
		"http: {proxy: 'ftp://a'}":                  "http.proxy: must be a URL",
		"http: {headers: 'A: ${CRAWL_UNSET}'}":      "CRAWL_UNSET is not set",
		`http: {headers: "A: b\r\nC: d"}`:           "line break",
		"http: {headers: 'https://a/b A: b'}":       "an origin is",
		"http: {user: alice}":                       "name:password",

		"extract:\n- name: a\n  fields:\n    b: {cs1: p}": "profile:4: extract[0].fields.b.cs1: unknown key; did " +
			"you mean css?",
		"extract:\n- name: a\n  fields:\n    b: p\n    c: p[":    "profile:5: extract[0].fields.c",
		"extract:\n- name: a\n  fields: &f\n    b: {fields: *f}": "nest or repeat",
	} {
		_, err := parseValid(text)
		if _, typed := errors.AsType[*Error](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %q", text, err, want)
		}
	}
}

func TestExtendsAndPathsStartFromEachFile(t *testing.T) {
	dir := t.TempDir()
	list := write(t, filepath.Join(dir, "base", "urls.txt"), "")
	base := write(t, filepath.Join(dir, "base", "base.yaml"),
		"extends: images\nseeds: [urls.txt, a.test, '-']\nimages: {quality: 500}")
	p, err := Load(write(t, filepath.Join(dir, "job.yaml"), "extends: base/base.yaml\noutput: out"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{list, "a.test", "-", filepath.Join(dir, "out"), "images"},
		append(p.Seeds, p.Output, string(p.Kind))); diff != "" {
		t.Error(diff)
	}
	if fault, ok := errors.AsType[*Error](p.Validate()); !ok || fault.File != base || fault.Line != 3 {
		t.Errorf("the inherited fault is %v; want it at %s:3", fault, base)
	}

	write(t, base, "extends: ../job.yaml")
	if _, err := Load(base); err == nil || !strings.Contains(err.Error(), "extends itself") {
		t.Errorf("a cycle gives %v", err)
	}
}

func TestFlagsOverrideFiles(t *testing.T) {
	p := mustParse(t, "scope: {exclude: [a]}\nhttp:\n  headers:\n    Accept: old\n    X-Kept: 1")
	err := errors.Join(p.Set("--exclude", "scope.exclude", "b", "c"), p.Set("-H", "http.headers", "accept: new"),
		p.Set("--per-host", "stages.fetch.per_host", "-1"))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{p.Get("scope.exclude"), p.Validate().Error()}
	for _, header := range p.HTTP.Headers {
		got = append(got, header.Name+"="+header.Value.Reveal())
	}
	if diff := cmp.Diff([]string{"b,c", "--per-host: must be at least 0, not -1", "accept=new", "X-Kept=1"},
		got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(shop)
	f.Add("http: {headers: ['A: ${HOME}'], user: 'a:b', proxy: 'http://a:b@c'}\nimages: &a {sizes: 1x2, <<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/dev") {
			t.Skip("extends would read a device")
		}
		if p, err := parseValid(text); err == nil {
			if _, _, err := ParseStored([]byte(marshal(t, p))); err != nil {
				t.Errorf("a valid profile cannot be read back: %v", err)
			}
		}
	})
}

func BenchmarkBuiltin(b *testing.B) {
	for b.Loop() {
		if err := mustBuiltin(b, KindDataset).Validate(); err != nil {
			b.Fatal(err)
		}
	}
}

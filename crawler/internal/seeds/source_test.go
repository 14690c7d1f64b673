package seeds

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestClassify(t *testing.T) {
	t.Chdir(filepath.Dir(writeFile(t, "seeds.txt", "")))
	for _, dir := range []string{"example.com", "lists"} {
		if err := os.Mkdir(dir, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for arg, want := range map[string]string{
		"-":                    "standard input",
		"seeds.txt":            "seeds.txt",
		"HTTP://me:pw@A.test":  "http://a.test/",
		"example.com":          "https://example.com/",
		"example.org/urls.txt": "https://example.org/urls.txt",
		"me.github.io":         "https://me.github.io/",
		"пример.рф":            "https://xn--e1afmkfd.xn--p1ai/",
		"wiki:8443/a":          "https://wiki:8443/a",
		"localhost:8000/docs":  "http://localhost:8000/docs",
		"127.0.0.1":            "http://127.0.0.1/",
		"seed.txt":             "seed.txt: no such file (did you mean seeds.txt?)",
		"http:/a.test/":        "http:/a.test/: no such file (did you mean http://a.test/?)",
		"https//a.test":        "https//a.test: no such file (did you mean https://a.test?)",
		"http:a.test":          "http:a.test: no such file (did you mean http://a.test?)",
		`https;\\a.test`:       `https;\\a.test: no such file (did you mean https://a.test?)`,
		"http/urls.csv":        "http/urls.csv: no such file",
		"urls.csv":             "urls.csv: no such file",
		"links.md":             "links.md: no such file",
		"urls.jsonl.gz":        "urls.jsonl.gz: no such file",
		"data/example.com":     "data/example.com: no such file",
		"./other.org":          "./other.org: no such file",
		"lists":                "lists is a folder: name the files in it, as in " + filepath.Join("lists", "*"),
	} {
		source, err := Classify(arg)
		got := source.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
	for _, arg := range []string{"", "ftp://me:secret@a.test/", "me:secret@a.test/x", "http:/me:secret@a.test/",
		"https://"} {
		if _, err := Classify(arg); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", arg, err)
		}
	}
}

func TestFingerprint(t *testing.T) {
	got, err := Source{Kind: KindFile, Path: writeFile(t, "l.txt", "abc")}.Fingerprint()
	if err != nil || got != abcSHA256 {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := (Source{Kind: KindStdin}).Fingerprint(); err != nil || got != "" {
		t.Errorf("standard input: got %q, %v", got, err)
	}
}

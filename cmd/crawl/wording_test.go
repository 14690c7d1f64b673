package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// libraryText returns the library's string literals and templates, by file.
func libraryText(t *testing.T) map[string][]string {
	t.Helper()
	literal := regexp.MustCompile(`(?m)//.*$|'(?:[^'\\]|\\.)'|"(?:[^"\\\n]|\\.)*"|` + "`[^`]*`")
	module, texts := os.DirFS("../.."), map[string][]string{}
	read := func(name string, _ fs.DirEntry, err error) error {
		isSource := path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
		if err != nil || !isSource && path.Base(name) != "page.html" {
			return err
		}
		data, err := fs.ReadFile(module, name)
		if !isSource {
			texts[name] = regexp.MustCompile(`<code>.*?</code>`).FindAllString(string(data), -1)
			return err
		}
		for _, text := range literal.FindAllString(string(data), -1) {
			if !strings.HasPrefix(text, "//") {
				texts[name] = append(texts[name], text[1:len(text)-1])
			}
		}
		return err
	}
	for _, folder := range []string{"configs", "crawler", "fetch", "pipeline", "storage"} {
		if err := fs.WalkDir(module, folder, read); err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func TestLibraryNamesNoFlagOrCommand(t *testing.T) {
	var names []string
	for _, command := range new(app).commands() {
		names = append(names, "crawl "+command.Name())
	}
	for _, section := range sections() {
		for _, s := range section.settings {
			names = append(names, "[ (>]--"+s.name)
		}
	}
	ofCommand := regexp.MustCompile(`(` + strings.Join(names, "|") + `)\b`)
	goName, reword := regexp.MustCompile("`[A-Z]\\w+`"), flagWording()
	for file, texts := range libraryText(t) {
		for _, text := range texts {
			if found := ofCommand.FindString(text); found != "" {
				t.Errorf("%s says %q, which only the command may", file, found)
			}
			if found := goName.FindString(reword(text)); found != "" {
				t.Errorf("%s says %s, for which the command has no word", file, found)
			}
		}
	}
}

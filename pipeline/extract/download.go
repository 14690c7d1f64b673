package extract

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// Download is a file that a row asks for.
type Download struct {
	URL string
	// Name is a relative path with slashes and no extension.
	Name string
}

// positionName is the name in a download's template that stands for the file's place in its field.
const positionName = "n"

// HasDownloads reports whether the rows of the named rule may ask for files.
func (x *Extractor) HasDownloads(rule string) bool {
	return slices.ContainsFunc(x.rule(rule).columns(), func(f *field) bool { return f.download != nil })
}

// compileDownload checks the field's download key against the names of the rule's fields.
func (f *field) compileDownload(names map[string]bool) (err error) {
	if f.Download == "" {
		return nil
	}
	for segment := range strings.SplitSeq(strings.ReplaceAll(f.Download, `\`, "/"), "/") {
		if segment == "" || segment == ".." {
			return errors.New("it must be a relative path that stays inside its folder")
		}
	}
	if f.List && !strings.Contains(f.Download, "{"+positionName+"}") {
		return errors.New("the files of a list need {n} in their name, or they would all have the same")
	}
	f.download, err = parseTemplate(f.Download, func(name string) bool { return names[name] || name == positionName })
	return err
}

// appendPaths writes the paths of a download field's files. One that was not saved is null.
func (m *rowMaker) appendPaths(out []byte, f *field) ([]byte, error) {
	var paths []string
	for i, link := range m.values[f.Name].Array() {
		saved, err := m.pathsOf(f, link.Str, i+1)
		if err != nil {
			return nil, err
		}
		if len(saved) == 0 {
			saved = []string{""}
		}
		paths = append(paths, saved...)
	}
	// With several sizes or formats, even one picture is several files.
	isList := f.List || len(paths) > 1
	if isList {
		out = append(out, '[')
	}
	for i, path := range paths {
		if i > 0 {
			out = append(out, ',')
		}
		if path == "" {
			out = append(out, "null"...)
		} else {
			out = rawjson.AppendString(out, path)
		}
	}
	if isList {
		out = append(out, ']')
	}
	return out, nil
}

func (m *rowMaker) pathsOf(f *field, link string, position int) ([]string, error) {
	name, err := f.download.expand(func(name string) string {
		if name == positionName {
			return strconv.Itoa(position)
		}
		return asFileName(plainText(m.values[name]))
	})
	if err != nil {
		m.counts.Unnamed++
		m.counts.FirstUnnamed = cmp.Or(m.counts.FirstUnnamed, err)
		return nil, nil
	}
	paths, err := m.store.Download(Download{URL: link, Name: name})
	if len(paths) == 0 {
		m.counts.DownloadsFailed++
	}
	return paths, err
}

// asFileName keeps a value from making folders or leaving them.
func asFileName(value string) string {
	value = strings.TrimSpace(value)
	onlyDots := strings.Trim(value, ".") == ""
	return strings.Map(func(r rune) rune {
		if onlyDots || r == '/' || r == '\\' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, value)
}

package main

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
)

// flagWording returns the function that turns the profile keys in the library's messages into the flags
// that set them, and its Go names into commands. A key that is an ordinary word counts only between backticks.
func flagWording() func(string) string {
	replacer := sync.OnceValue(func() *strings.Replacer {
		var all []setting
		for _, section := range sections() {
			all = append(all, section.settings...)
		}
		// The first pair that fits wins, and http.user is the start of http.user_agent.
		slices.SortFunc(all, func(a, b setting) int { return cmp.Compare(len(b.key), len(a.key)) })
		pairs := []string{
			"`ActionCancel`", "crawl ctl cancel",
			"`ActionStop`", "crawl ctl stop",
			"`Diff`", "crawl diff",
			"`NewRetry`", "crawl retry",
			"`Try`", "crawl profile try",
			"`Why`", "crawl why URL",
			"a `Worker`", "crawl worker",
		}
		for _, s := range all {
			flag := "--" + s.name
			pairs = append(pairs, "`"+s.key+"`", flag)
			if strings.ContainsAny(s.key, "._") {
				pairs = append(pairs, " "+s.key, " "+flag, "("+s.key, "("+flag)
			}
		}
		return strings.NewReplacer(pairs...)
	})
	return func(text string) string { return replacer().Replace(" " + text)[1:] }
}

// rewordingWriter passes each write through reword.
type rewordingWriter struct {
	out    io.Writer
	reword func(string) string
}

func (w rewordingWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, w.reword(string(p)))
	return len(p), err
}

// prose returns standard output for text that may name profile keys.
func (a *app) prose() io.Writer { return rewordingWriter{a.stdout, a.reword} }

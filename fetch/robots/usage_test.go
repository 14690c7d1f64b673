package robots

import (
	"net/http"
	"strings"
	"testing"
)

func TestTrainingOptOut(t *testing.T) {
	for line, optsOut := range map[string]bool{
		"tdm-reservation: 1":                       true,
		"tdm-reservation: 0":                       false,
		"X-Robots-Tag: noai":                       true,
		"Content-Usage: search=y, train-ai=n;p=1":  true,
		"Content-Usage: bots=n":                    true,
		"Content-Usage: train-ai=y, train-genai=n": true,
		"Content-Usage: bots=n, train-ai=y":        false,
		"Content-Usage: train-ai=n, train-ai=y":    false,
		"Content-Usage: search=n":                  false,
	} {
		name, value, _ := strings.Cut(line, ": ")
		header := http.Header{}
		header.Set(name, value)
		if got := TrainingOptOut(header, "crawl"); (got == name) != optsOut {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

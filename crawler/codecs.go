package crawler

import "example.com/crawl/crawler/internal/steps"

// Codecs describes on one line the image codecs that jobs use: the system's where they
// are installed, unless the environment has CRAWL_CODECS=portable.
func Codecs() (string, error) { return steps.Codecs() }

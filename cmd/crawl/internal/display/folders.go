package display

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// WithFolders adds to a summary's files the folders that hold what p asked for.
// If a job without a fault has filled none of them, it adds a warning instead.
func WithFolders(s crawler.Summary, p *configs.Profile) crawler.Summary {
	var folders []string
	wanted := false
	for _, folder := range []struct {
		name   string
		wanted bool
	}{
		{"mirror/", p.Mirror},
		{"dataset/", p.Kind == configs.KindDataset},
		{"images/", p.Images.Enabled && p.Kind != configs.KindDataset},
		{"markdown/", p.Markdown},
		{"files/", p.Files != configs.FilesNone || p.Images.KeepOriginals},
		{"rendered/", s.Rendered > 0 && p.Files != configs.FilesNone},
		{"screenshots/", p.Screenshot},
		{"warc/", p.WARC},
	} {
		wanted = wanted || folder.wanted
		if _, err := os.Stat(filepath.Join(p.Output, folder.name)); folder.wanted && err == nil {
			folders = append(folders, folder.name)
		}
	}
	inBucket := strings.Contains(p.Output, "://")
	if wanted && len(folders)+len(s.Items)+len(s.Shortfalls) == 0 && !inBucket && s.Ending == crawler.Finished &&
		s.Counts.Done > 0 {
		why := command("why URL", p.Output) + " says what became of a URL"
		switch {
		case len(p.Scope.Accept) > 0:
			why = "no URL matched --accept, which takes globs such as '*.pdf'"
		case p.Scope.Links == configs.LinksPictures && s.Counts.Done == s.Counts.Total():
			why = "these pages name no picture, and --depth 1 looks at those that they link to"
		}
		s.Warnings = append(s.Warnings, "nothing was saved: "+why)
	}
	s.Files = append(folders, s.Files...)
	return s
}

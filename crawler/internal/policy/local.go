package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
)

// NoSite stands for the base URL when local files are checked without one. Its name can never be looked up.
const NoSite = "http://files.invalid/"

// LocalSite is the folders and files that a link check reads in place of a site. The zero value is none.
type LocalSite struct {
	// Seeds are those of the profile's seeds that name them.
	Seeds []string
	// Base is the address that they stand for. It ends in a slash.
	Base weburl.URL
}

// Serves reports whether u is answered from the local files, under either scheme.
func (s *LocalSite) Serves(u weburl.URL) bool {
	if len(s.Seeds) == 0 || u.Host() != s.Base.Host() {
		return false
	}
	folder := s.Base.Path()
	return strings.HasPrefix(u.Path(), folder) || u.Path() == folder[:len(folder)-1]
}

// IsPageFile reports whether a file's name is that of HTML or Markdown.
func IsPageFile(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".html", ".htm", ".xhtml":
		return true
	}
	return IsMarkdownFile(name)
}

// IsMarkdownFile reports whether a file's name is that of Markdown.
func IsMarkdownFile(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".md" || ext == ".markdown"
}

// IsLocalSeed reports whether a link check would read a seed as pages on disk, and not as a URL or a list.
func IsLocalSeed(seed string) bool {
	info, err := os.Stat(seed)
	return err == nil && (info.IsDir() || IsPageFile(seed))
}

// HasSeed reports whether seed is one of Seeds.
func (s *LocalSite) HasSeed(seed string) bool { return slices.Contains(s.Seeds, seed) }

// findLocalSite sets LocalSite from the seeds of a link check.
func (p *Policy) findLocalSite() error {
	site := &p.LocalSite
	for _, seed := range p.Seeds {
		if p.ChecksLinks() && IsLocalSeed(seed) {
			site.Seeds = append(site.Seeds, seed)
		}
	}
	if p.BaseURL == "" {
		site.Base = weburl.Trusted(NoSite)
		return nil
	}
	base, err := weburl.Parse(p.BaseURL)
	if err != nil {
		return err
	}
	site.Base = weburl.Trusted(strings.TrimSuffix(base.WithoutQuery().String(), "/") + "/")
	return nil
}

package check

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/local"
	"example.com/crawl/fetch/weburl"
)

// diskPrefix starts the URL paths that are absolute paths on disk, when files are checked without a base URL.
// It lets "../" leave the checked folder, while any other absolute link starts at the top of the project.
const diskPrefix = ".disk/"

// Site maps between the local files of a link check and the URLs that they stand for. A file's name is relative to
// the site's folder, with slashes.
type Site struct {
	policy.LocalSite
	// dir is the build folder or, without a base URL, the root of the disk.
	dir string
	// prefix is the URL of dir.
	prefix string
	// top is the name of the folder that "/" in a link stands for. It is set only without a base URL.
	top string
}

// NewSite returns the site of a job, which may have no local files.
func NewSite(p *policy.Policy) (*Site, error) {
	s := &Site{LocalSite: p.LocalSite, prefix: p.LocalSite.Base.String()}
	if s.hasBaseURL() && (len(s.Seeds) != 1 || !isFolder(s.Seeds[0])) {
		return nil, cause.Usagef("base_url is the address of a build folder: name one folder as the seed")
	}
	if len(s.Seeds) == 0 {
		return s, nil
	}
	first, err := realPath(s.Seeds[0])
	if err != nil || s.hasBaseURL() {
		s.dir = first
		return s, err
	}
	s.dir, s.prefix = filepath.VolumeName(first)+string(filepath.Separator), policy.NoSite+diskPrefix
	s.top = s.nameOfPath(projectTop(first))
	return s, nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// projectTop returns the folder that absolute links start from: a built site's own, else that of the repository,
// else the one that was named.
func projectTop(seed string) string {
	if !isFolder(seed) {
		seed = filepath.Dir(seed)
	}
	if _, err := os.Stat(filepath.Join(seed, "index.html")); err == nil {
		return seed
	}
	for dir := seed; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return seed
}

func (s *Site) hasBaseURL() bool { return s.Base.String() != policy.NoSite }

// nameOfPath returns the name of an absolute path inside dir.
func (s *Site) nameOfPath(absolute string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(absolute, s.dir)), "/")
}

// urlOf returns the one URL under which a file is read. That of an index.html is its folder's.
func (s *Site) urlOf(name string) weburl.URL {
	if path.Base(name) == "index.html" {
		name = strings.TrimSuffix(name, "index.html")
	}
	return weburl.Trusted(s.prefix + weburl.Escape(name, func(c byte) bool {
		return c <= ' ' || c > '~' || strings.IndexByte("\"#%<>?\\^`{}", c) >= 0
	}))
}

// nameOf returns the name that a URL of the site asks for. It is empty or ends in a slash for a folder.
func (s *Site) nameOf(u weburl.URL) string {
	name := weburl.Unescape(u.Path()[min(len(s.Base.Path()), len(u.Path())):])
	if s.hasBaseURL() {
		return name
	}
	if onDisk, ok := strings.CutPrefix(name, diskPrefix); ok {
		return onDisk
	}
	return strings.TrimPrefix(s.top+"/"+name, "/")
}

// fileOf returns the path of the file behind a URL as the user would type it, or "" if the URL is not the site's.
func (s *Site) fileOf(u weburl.URL) string {
	if !s.Serves(u) {
		return ""
	}
	file := filepath.Join(s.dir, filepath.FromSlash(s.nameOf(u)))
	if here, err := realPath("."); err == nil {
		if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}

// Pages returns the URLs of the HTML and Markdown files that are checked, except for those in the output folder.
func (s *Site) Pages(output string) (pages []weburl.URL, err error) {
	for _, seed := range s.Seeds {
		file, err := realPath(seed)
		if err != nil {
			return nil, err
		}
		if !isFolder(file) {
			pages = append(pages, s.urlOf(s.nameOfPath(file)))
			continue
		}
		folder, err := local.Open(file)
		if err != nil {
			return nil, err
		}
		for found := range folder.Walk(output, folder.Path("node_modules")) {
			// What cannot be read may be a folder of pages, and so must fail the check.
			unreadable := os.IsPermission(found.Err)
			isDependency := strings.Contains(found.Name, "/node_modules/")
			if !isDependency && (unreadable || policy.IsPageFile(found.Name)) {
				pages = append(pages, s.urlOf(s.nameOfPath(folder.Path(found.Name))))
			}
		}
		folder.Close()
	}
	return pages, nil
}

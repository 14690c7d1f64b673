package seeds

import (
	"net/url"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
)

// DirectLink returns the URL of the file behind a Dropbox or Google Drive share link, which itself leads to a page
// that shows the file. Any other URL is returned as it is.
func DirectLink(u weburl.URL) weburl.URL {
	var direct string
	switch u.Hostname() {
	case "www.dropbox.com", "dropbox.com":
		direct = dropboxFile(u)
	case "drive.google.com":
		direct = driveFile(u)
	}
	if direct == "" {
		return u
	}
	parsed, err := weburl.Parse(direct)
	if err != nil {
		return u
	}
	return parsed
}

// IsDirectLink reports whether u is the file behind a Dropbox or Google Drive share link.
func IsDirectLink(u weburl.URL) bool {
	switch u.Hostname() {
	case "www.dropbox.com", "dropbox.com":
		return isDropboxShare(u) && dropboxFile(u) == ""
	case "dl.dropboxusercontent.com":
		return isDropboxShare(u)
	case "drive.google.com":
		return u.Path() == "/uc"
	case "drive.usercontent.google.com":
		return u.Path() == "/download"
	}
	return false
}

func isDropboxShare(u weburl.URL) bool {
	isUnder := func(folder string) bool { return strings.HasPrefix(u.Path(), folder) }
	return slices.ContainsFunc([]string{"/s/", "/sh/", "/scl/fi/", "/scl/fo/"}, isUnder)
}

// dropboxFile keeps the other parameters, since rlkey is what grants access.
func dropboxFile(u weburl.URL) string {
	parameters := strings.Split(u.Query(), "&")
	if !isDropboxShare(u) || slices.Contains(parameters, "dl=1") || slices.Contains(parameters, "raw=1") {
		return ""
	}
	parameters = slices.DeleteFunc(parameters, func(p string) bool { return p == "" || p == "dl=0" })
	return u.WithoutQuery().String() + "?" + strings.Join(append(parameters, "dl=1"), "&")
}

// driveFile reads /file/d/ID/view and /open?id=ID. confirm=t skips the page that warns of a large file.
func driveFile(u weburl.URL) string {
	query, _ := url.ParseQuery(u.Query()) // It returns the parameters that it can read.
	var id string
	if u.Path() == "/open" {
		id = query.Get("id")
	} else if _, rest, ok := strings.Cut(u.Path(), "/d/"); ok && strings.Contains(u.Path(), "/file/") {
		id, _, _ = strings.Cut(rest, "/")
	}
	if id == "" {
		return ""
	}
	direct := u.Scheme() + "://drive.usercontent.google.com/download?id=" + url.QueryEscape(id) +
		"&export=download&confirm=t"
	if key := query.Get("resourcekey"); key != "" {
		direct += "&resourcekey=" + url.QueryEscape(key)
	}
	return direct
}

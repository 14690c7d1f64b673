package mirror

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Name returns where a saved file is in the mirror. A browser goes by the extension
// of a file on disk, so one is added where the type needs it.
func (m *Mirror) Name(ctx context.Context, saved *frontier.Copy) string {
	source := saved.Path
	if source == "" { // a script route has no original
		source = renderedPath(saved)
	}
	name, wanted := source, extensions(saved.ContentType)
	if len(wanted) > 0 && !slices.Contains(wanted, strings.ToLower(path.Ext(name))) {
		name = files.WithExtension(name, wanted[0])
		if m.has(ctx, name) { // that is another saved file's name
			name = files.WithExtension(source, "~"+wanted[0])
		}
	}
	_, name, _ = strings.Cut(name, "/")
	return folder + name
}

func extensions(mediaType string) []string {
	switch mediaType {
	case "text/html":
		return []string{".html", ".htm"}
	case "application/xhtml+xml":
		return []string{".xhtml", ".html", ".htm"}
	case "text/css":
		return []string{".css"}
	case "text/javascript", "application/javascript", "application/x-javascript":
		return []string{".js", ".mjs"}
	case "image/svg+xml":
		return []string{".svg"}
	case "application/pdf":
		return []string{".pdf"}
	}
	return nil
}

// nameOf returns where a link's target is in the mirror, or "".
func (m *Mirror) nameOf(ctx context.Context, target weburl.URL) (string, error) {
	name, ok := m.names.Get(target)
	if ok {
		return name, nil
	}
	record, found, err := m.frontier.Find(ctx, m.policy.Clean(target).String())
	if found && isMirrored(record.Final) {
		name = m.Name(ctx, &record.Final.Result.Copy)
	}
	m.names.Add(target, name)
	return name, err
}

// reference returns what the file called from must say in order to lead to a target.
func (m *Mirror) reference(ctx context.Context, from string, target weburl.URL, fragment string) (string, error) {
	if fragment != "" {
		fragment = "#" + fragment
	}
	if route := target.WithRoute(fragment); route != target {
		if to, err := m.nameOf(ctx, route); to != "" || err != nil {
			return relative(from, to), err
		}
	}
	to, err := m.nameOf(ctx, target)
	if to == "" {
		return target.String() + fragment, err
	}
	return relative(from, to) + fragment, err
}

// relative returns the reference from one file to another.
func relative(from, to string) string {
	shared := 0
	for i := 0; i < min(len(from), len(to)) && from[i] == to[i]; i++ {
		if from[i] == '/' {
			shared = i + 1
		}
	}
	return strings.Repeat("../", strings.Count(from[shared:], "/")) + (&url.URL{Path: to[shared:]}).EscapedPath()
}

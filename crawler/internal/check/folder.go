package check

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/local"
)

// folderFetcher answers for a [Site] as a static host would. Each file is read under one URL, and its other
// addresses redirect there.
type folderFetcher struct {
	*Site
	folder   *local.Folder
	markdown *markdownReader
	next     part.Fetcher
}

// NewFolderFetcher returns the fetcher that reads a link check's local files.
func NewFolderFetcher(_ context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error) {
	site, err := NewSite(env.Policy)
	if err != nil || len(site.Seeds) == 0 {
		return nil, err
	}
	folder, err := local.Open(site.dir)
	if err != nil {
		return nil, err
	}
	return &folderFetcher{site, folder, newMarkdownReader(), next}, nil
}

func (f *folderFetcher) Close() error { return f.folder.Close() }

func (f *folderFetcher) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	if !f.Serves(request.URL) {
		return f.next.Fetch(ctx, request)
	}
	name, status := f.find(f.nameOf(request.URL))
	switch {
	case name == "":
		return emptyResponse(status), nil
	case f.urlOf(name) != request.URL.WithoutRoute():
		moved := emptyResponse(http.StatusMovedPermanently)
		moved.Location = f.urlOf(name)
		return moved, nil
	case policy.IsMarkdownFile(name):
		return f.readMarkdown(name, request)
	}
	return f.folder.Read(name, request)
}

// FetchFile implements [part.FileServer]. Without a base URL the whole disk has URLs, but a page's scripts may read
// only the project.
func (f *folderFetcher) FetchFile(request fetch.Request) (*fetch.Response, error) {
	name, _ := f.find(f.nameOf(request.URL))
	file, err := filepath.EvalSymlinks(f.folder.Path(name))
	if name == "" || err != nil || f.top != "" && !strings.HasPrefix(f.nameOfPath(file), f.top+"/") {
		return emptyResponse(http.StatusNotFound), nil
	}
	return f.folder.Read(name, request)
}

// find returns the file that answers for a name. If there is none to read, it returns the status of the answer.
func (f *folderFetcher) find(asked string) (name string, status int) {
	candidates := []string{asked, asked + "/index.html", asked + ".html"}
	if asked == "" || strings.HasSuffix(asked, "/") {
		candidates = []string{asked + "index.html", asked + "index.htm"}
	}
	for _, name := range candidates {
		info, err := f.folder.Stat(name)
		switch {
		case err == nil && !info.IsDir(), errors.Is(err, fs.ErrPermission):
			return name, http.StatusOK
		case errors.Is(err, local.ErrOutside) && !policy.IsPageFile(name):
			if _, err := os.Stat(f.folder.Path(name)); err == nil {
				return "", http.StatusOK // it is there, though it is not ours to read
			}
		}
	}
	// Code hosts show a folder that has no index.
	if info, err := f.folder.Stat(path.Clean(asked)); err == nil && info.IsDir() && !f.hasBaseURL() {
		return "", http.StatusOK
	}
	return "", http.StatusNotFound
}

func (f *folderFetcher) readMarkdown(name string, request fetch.Request) (*fetch.Response, error) {
	const mostMarkdown = 16 << 20
	response, err := f.folder.Read(name, fetch.Request{MaxBytes: mostMarkdown})
	if err != nil {
		return nil, err
	}
	source := response.Body
	defer source.Close()
	text, err := source.Bytes()
	if err != nil {
		return nil, err
	}
	response.Body = fetch.BodyFromBytes(f.markdown.page(text))
	response.MediaType, response.Charset, response.Length = "text/html", "utf-8", response.Body.Size
	if request.Want != nil {
		request.Want(response)
	}
	return response, nil
}

func emptyResponse(status int) *fetch.Response {
	return &fetch.Response{Status: status, Header: http.Header{}, Declined: true, Body: fetch.BodyFromBytes(nil)}
}

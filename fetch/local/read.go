package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"example.com/crawl/fetch"
)

// CauseFile is the cause of a [fetch.Error] for a local file that is there but cannot be read.
const CauseFile fetch.Cause = "unreadable-file"

const (
	// memoryLimit is the size from which a file stays on disk until it is needed, as a download does.
	memoryLimit = 1 << 20
	sniffSize   = 512
)

// Read answers req with the file of this name, as a web server would: 200, 304 if req.ETag is still right, or 404 if
// there is no such regular file. It obeys req.Want and req.MaxBytes, and does not look at req.URL.
// Nothing that is done with the body can change the file. The error is a [*fetch.Error].
func (f *Folder) Read(name string, req fetch.Request) (*fetch.Response, error) {
	name, info, err := f.find(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), err == nil && !info.Mode().IsRegular():
		return emptyResponse(http.StatusNotFound), nil
	case err != nil:
		return nil, unreadable(err)
	case req.ETag == ETag(info):
		return emptyResponse(http.StatusNotModified), nil
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()

	resp := describe(info, mediaTypeOf(name, file))
	limit := req.MaxBytes
	if req.Want != nil {
		wantedLimit, wanted := req.Want(resp)
		if !wanted {
			resp.Declined, resp.Body = true, fetch.BodyFromBytes(nil)
			return resp, nil
		}
		limit = cmp.Or(wantedLimit, limit)
	}
	if limit > 0 && info.Size() > limit {
		return nil, &fetch.Error{Cause: fetch.CauseTooLarge, Err: fmt.Errorf("the file is over the limit of %d bytes", limit)}
	}
	resp.Body, err = bodyOf(file, info.Size())
	if err != nil {
		return nil, unreadable(err)
	}
	return resp, nil
}

func emptyResponse(status int) *fetch.Response {
	return &fetch.Response{Status: status, Proto: "HTTP/1.1", Header: http.Header{}, Body: fetch.BodyFromBytes(nil)}
}

func describe(info fs.FileInfo, mediaType string) *fetch.Response {
	return &fetch.Response{
		Status: http.StatusOK, Proto: "HTTP/1.1", MediaType: mediaType, Modified: info.ModTime(), Length: info.Size(),
		Header: http.Header{
			"Content-Type":   {mediaType},
			"Content-Length": {strconv.FormatInt(info.Size(), 10)},
			"Etag":           {ETag(info)},
		},
	}
}

func mediaTypeOf(name string, file io.ReaderAt) string {
	ext := strings.ToLower(path.Ext(name))
	if ext == ".md" || ext == ".markdown" { // which most systems' tables lack
		return "text/markdown"
	}
	contentType := mime.TypeByExtension(ext)
	if contentType == "" {
		head := make([]byte, sniffSize)
		n, _ := file.ReadAt(head, 0) // A fault shows when the body is read.
		contentType = http.DetectContentType(head[:n])
	}
	mediaType, _, _ := strings.Cut(contentType, ";")
	return mediaType
}

func bodyOf(file *os.File, size int64) (*fetch.Body, error) {
	if size >= memoryLimit {
		return fetch.BorrowBody(file)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return fetch.BodyFromBytes(data), nil
}

func unreadable(err error) *fetch.Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The URL names the file already.
	}
	shrank := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return &fetch.Error{Cause: CauseFile, Retryable: shrank, Err: fmt.Errorf("cannot read the file: %w", err)}
}

package steps

import (
	"crypto/sha256"
	"encoding/hex"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// NewFile stages data as a document's output. id is as in [frontier.Output].
func NewFile(spool *files.Spool, doc *part.Document, id, name string, data []byte) (part.File, error) {
	staged, err := spool.Bytes(data)
	return part.File{
		Placement: files.Placement{File: staged, Name: name, Owner: doc.Owner(nil)},
		Output:    frontier.Output{ID: id, Digest: digestOf(data)},
	}, err
}

// digestOf returns the [frontier.Output.Digest] of a file that holds data.
func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

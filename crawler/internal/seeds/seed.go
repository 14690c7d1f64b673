// Package seeds reads the URLs that a job starts from: arguments, lists in
// wget's and aria2's form, tables in CSV, TSV, .xlsx, JSON, JSON Lines or Parquet,
// and local pictures.
package seeds

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/table"
)

// MaxLine is the size in bytes of the longest line, table row or JSON element.
const MaxLine = 1 << 20

// Seed is one entry of a list, one URL of a table's row, or one local file.
type Seed struct {
	// Line is where the entry starts, from 1. In Parquet, and in JSON other
	// than JSON Lines, it is the row's number. It is 0 for an argument.
	Line int
	// Index counts a source's seeds from 0, bad ones included. Row counts its rows
	// in the same way, and Nth the seeds of one row, from 1.
	Index, Row int64
	Nth        int
	// Raw is the URL as it was written, without any password.
	Raw string
	// Problem says why the entry cannot be fetched. It does not repeat Line.
	// The other fields hold as much as could be read.
	Problem error

	URL  weburl.URL
	User *url.Userinfo // the credentials written in the URL, or nil

	Mirrors     []weburl.URL    // other places that serve the same file
	MirrorUsers []*url.Userinfo // for each mirror, as User

	// Out is dir= and out= joined by a slash, as written: it may try to leave
	// the output folder. It ends in a slash when only dir= was given.
	Out      string
	Checksum Checksum
	Header   http.Header
	Priority int
	Timeout  time.Duration
	// Ignored names what the entry asks for but need not get, such as aria2's
	// "split=". Tell the user of each name once.
	Ignored []string

	// Local is set for a file of this machine.
	Local *LocalFile

	Caption string
	Columns table.Columns // all of a table row's cells; nil in a list
}

// Options says how to read tables. Columns are matched by name, in any letter
// case; those of a table without a header are named 1, 2, 3 and so on.
type Options struct {
	URLColumns    []string  // default: "url", else the only column that holds URLs
	Sheet         string    // a workbook's sheet, by name or number; default: the first with a table of URLs
	CaptionColumn string    // default: "caption", if there is one
	HashColumn    string    // the column of checksums; default: none
	HashAlgorithm string    // default: told by each checksum's length
	Stdin         io.Reader // default: os.Stdin

	// HasProxy says that the job uses a proxy, which then serves the entries that ask for one.
	HasProxy bool
	// Warn, if set, is told of what a source holds but does not give as seeds.
	Warn func(message string)
}

// ErrNoURL is the problem of a row whose URL cells are blank.
var ErrNoURL = errors.New("the row has no URL")

// setURL fills in Raw and either URL and User or Problem.
func (s *Seed) setURL(text string) {
	text = trim(text)
	if text == "" {
		s.fail(ErrNoURL)
		return
	}
	var err error
	s.URL, s.User, err = ParseAddress(text)
	switch {
	case err != nil:
		s.Raw = weburl.Redact(text)
		s.fail(err)
	case s.User != nil:
		s.Raw = s.URL.String()
	default:
		s.Raw = text
	}
}

// HasSecret reports whether the seed has a login or headers, which are never stored.
func (s *Seed) HasSecret() bool {
	hasUser := func(user *url.Userinfo) bool { return user != nil }
	return s.User != nil || len(s.Header) > 0 || slices.ContainsFunc(s.MirrorUsers, hasUser)
}

// fail keeps the entry's first problem.
func (s *Seed) fail(err error) {
	if s.Problem == nil {
		s.Problem = err
	}
}

// trim removes white space, and the invisible marks that pasting and joining
// files leave behind.
func trim(s string) string {
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(s), "\uFEFF\u200B"))
}

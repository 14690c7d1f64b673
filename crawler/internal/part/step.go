package part

import (
	"context"
	"strconv"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Step makes something of a document. Its methods are called from many goroutines. One
// that is an [io.Closer] is closed when the pipeline has drained.
type Step interface {
	Name() string
	// Version starts at 1. Raising it has all that the step has made be made again.
	Version() int
	// Plan says what the step would make of a document. That decides whether a body is
	// read, whether an earlier copy will do, and what is rebuilt. It must be quick.
	Plan(doc *Document) []PlannedOutput
	// Run makes the planned outputs that are not there yet. The document has a body.
	// Whatever Run has staged is in the result, also if it returns an error.
	Run(ctx context.Context, doc *Document, plan []PlannedOutput) (Result, error)
}

// PlannedOutput is one thing that a step would make.
//
// If the step returns a file for it, that file is reused for as long as the answer's
// bytes and the recipe stay the same. If it returns none, or also items or requests, the
// output is marked as done instead: the body is not fetched for it again, but whenever the
// body is at hand the step runs.
type PlannedOutput struct {
	// ID tells the output from all others of the URL. Work without an ID is not remembered.
	ID string
	// Recipe identifies the settings that decide the output. See package recipe.
	Recipe string
	// Row is the input row that asked for the output, if one did.
	Row *frontier.Row
	// MaxBytes, if positive, is the size of the largest body that the step can use.
	MaxBytes int64
	// NeedsResponse is set if a saved file cannot stand in for the server's answer.
	NeedsResponse bool
	// DespiteFailure has the output made even if an earlier step has failed the URL, unless
	// it would replace a good copy.
	DespiteFailure bool
}

// StoredRecipe returns what is stored with the output of a step at a version.
func (p *PlannedOutput) StoredRecipe(version int) string {
	if version == 1 {
		return p.Recipe
	}
	return p.Recipe + "@" + strconv.Itoa(version)
}

// SubID returns the ID for one of several files that answer one planned output.
func SubID(planned, name string) string { return planned + "\t" + name }

// PlannedID returns the ID of the planned output that a file with this ID answers.
func PlannedID(id string) string {
	planned, _, _ := strings.Cut(id, "\t")
	return planned
}

// Result is what a step has made. Nothing in it takes effect before the URL is committed.
type Result struct {
	Files []File
	Items []frontier.Item
	// Requests are held to the job's scope, as links are.
	Requests []Request
	// Records go to the job's [Archive].
	Records []Record
	// Notices are stored with the URL, shown by why, and counted by topic in the summary and the report.
	Notices []frontier.Notice
	// Reason, if set, says in the manifest why a URL that is done lacks an output.
	Reason string
	// SourceWidth and SourceHeight are those of a picture, upright.
	SourceWidth, SourceHeight int
	// Rendering replaces what the later steps read, and has them all run again.
	Rendering *Rendering
}

// File is an output in the job's spool.
type File struct {
	// Placement has the staged file, the name that it should get and the [Document.Owner].
	// A name in the job's state folder is taken as it is, and is the business of a sink from then on.
	files.Placement
	// Output has the ID and what describes the file. The engine fills in the recipe, the size and the path.
	Output frontier.Output
	// NamedByUser is set if the name comes from an input row, so that a clash is worth telling.
	NamedByUser bool
	// Release, if not nil, is called once the file has been committed or discarded.
	Release func()
}

// Record is an encoded exchange with a server, in memory or in a staged file.
type Record struct {
	Data []byte
	File files.Staged
}

// OutputFilter is a Step or a Sink that has a say in which earlier outputs a URL keeps
// when it ends without new ones. By default it keeps all.
type OutputFilter interface {
	Keeps(doc *Document, failure cause.Failure, output frontier.Output) bool
}

// ExchangeRecorder is a Step that also records the answers that are no documents, such as
// redirects and errors. It runs in the fetch stage for those.
type ExchangeRecorder interface {
	Record(doc *Document) (Record, error)
}

// RequestEditor is a Step that also sees each request before it is sent, and may change its header or end the URL with
// a [cause.Failure]. The document has no answer yet. It runs in the fetch stage, for every attempt and redirect.
type RequestEditor interface {
	EditRequest(ctx context.Context, doc *Document, request *fetch.Request) error
}

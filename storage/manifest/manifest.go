// Package manifest defines manifest.jsonl, in which a job accounts for every URL.
package manifest

import "example.com/crawl/storage/frontier"

// Name is the manifest's name in the output folder.
const Name = "manifest.jsonl"

// Status is how a URL ended.
type Status string

// The ways that a URL ends.
const (
	Done    Status = "done"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Line is one URL. Paths are relative to the output folder, with forward slashes.
//
// A URL that redirects has the outcome and the files of the URL that it leads to.
// One that fails in a refresh still lists the copy that the job has of it.
type Line struct {
	URL string `json:"url"`
	// Method is empty for GET.
	Method string `json:"method,omitempty"`
	Status Status `json:"status"`
	// Cause is a short, stable name for the kind of Reason.
	Cause  string `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Rows holds the first rows of the inputs that ask for a URL which failed or was skipped.
	Rows []Row `json:"rows,omitempty"`
	// DuplicateOf is the URL of the sample that a dataset has in place of this one's.
	DuplicateOf string `json:"duplicate_of,omitempty"`
	// HTTPStatus is that of the latest attempt, or 0 if it got no answer.
	HTTPStatus int `json:"http_status,omitempty"`
	// FinalURL is the URL after redirects.
	FinalURL    string `json:"final_url,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Bytes       int64  `json:"bytes"`
	SHA256      string `json:"sha256,omitempty"`
	// Path holds the bytes as served.
	Path     string `json:"path,omitempty"`
	Depth    int    `json:"depth"`
	Parent   string `json:"parent,omitempty"`
	Attempts int    `json:"attempts"`
	// Change is set after a refresh.
	Change  frontier.Change `json:"change,omitempty"`
	Outputs []Output        `json:"outputs,omitempty"`
}

// Row is a row of an input.
type Row struct {
	Input string `json:"input"`
	Line  int    `json:"line"`
	// Name is what the row calls its outputs, if anything.
	Name string `json:"name,omitempty"`
}

// Output is a file made from a URL.
type Output struct {
	Path string `json:"path"`
	// Member is its name inside the tar file at Path, in a dataset.
	Member string `json:"member,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Format string `json:"format,omitempty"`
	Bytes  int64  `json:"bytes"`
	// Note says what is unusual about it, such as "first frame".
	Note string `json:"note,omitempty"`
}

// LineOf returns a record's line, or false while its URL has not ended.
func LineOf(record frontier.Record) (Line, bool) {
	final, result := record.Final, &record.Final.Result
	line := Line{
		URL: record.URL, Status: Status(final.State), Cause: string(result.Cause), Reason: result.Reason,
		HTTPStatus: result.HTTPStatus, FinalURL: result.FinalURL, ContentType: result.ContentType,
		Bytes: result.Bytes, SHA256: result.SHA256, Path: result.Path,
		Depth: record.Depth, Parent: frontier.URLOf(record.ParentKey), Method: record.Request.Method,
		Attempts: record.Result.Attempts, Change: result.Change,
	}
	if final.State == frontier.Unfollowed {
		line.Status = Skipped
	}
	if line.Status == Skipped && line.Cause == "" { // set aside by a new pass that has not reached it yet
		return line, false
	}
	if line.FinalURL == "" && (final.State == frontier.Done || final != record.Entry) {
		line.FinalURL = final.URL
	}
	for _, notice := range result.Notices {
		if notice.Shortfall && line.Status == Done && line.Reason == "" {
			line.Reason = notice.Topic
		}
	}
	for _, output := range result.Outputs {
		if output.StandIn != nil {
			output = *output.StandIn
		}
		if output.LeftOut {
			line.DuplicateOf = output.DuplicateOf
			continue
		}
		line.Outputs = append(line.Outputs, Output{
			Path: output.Path, Width: output.Width, Height: output.Height, Format: output.Format, Bytes: output.Bytes,
			Note: output.Note,
		})
	}
	return line, line.Status == Done || line.Status == Failed || line.Status == Skipped
}

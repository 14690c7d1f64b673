package frontier

// Change says how a URL compares with what the job had before a refresh.
type Change string

// The findings of a refresh.
const (
	New       Change = "new"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
	Gone      Change = "gone"
)

// Result is how a URL ended.
type Result struct {
	// Cause is a short word by which failures and skips are grouped; Reason is the sentence.
	Cause      string `json:"cause,omitempty"`
	Reason     string `json:"reason,omitempty"`
	HTTPStatus int    `json:"http_status,omitempty"`
	Attempts   int    `json:"attempts,omitempty"`
	Change     Change `json:"change,omitempty"`
	Copy
}

// Copy describes the latest good answer and what was made of it. A later failure
// leaves it in place, as it leaves the files.
type Copy struct {
	// FinalURL is set only where it differs from the URL.
	FinalURL    string `json:"final_url,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Charset     string `json:"charset,omitempty"`
	Bytes       int64  `json:"bytes,omitempty"`
	SHA256      string `json:"sha256,omitempty"`
	// Path holds the bytes as served, relative to the output folder.
	Path    string   `json:"path,omitempty"`
	Outputs []Output `json:"outputs,omitempty"`

	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	// Round is the job's round in which the server last vouched for the copy.
	Round int `json:"round,omitempty"`
	// Recipe identifies the settings that a page was read with, if it was read as one.
	Recipe string `json:"recipe,omitempty"`
	// LinksSaved is set when the links are kept as an outline, and Archived when the
	// exchange is in a WARC file.
	LinksSaved bool `json:"outlined,omitempty"`
	Archived   bool `json:"archived,omitempty"`
	// HasLinks is set when the answer may lead to other URLs, so that a wider reach means more work.
	HasLinks bool `json:"leads,omitempty"`
	// NoFollow is set when the answer's header asked that its links not be followed.
	NoFollow bool `json:"nofollow,omitempty"`
	// Clash is set when a name that the user chose was taken, so that a file got a suffix.
	Clash bool `json:"clash,omitempty"`
	// SourceWidth and SourceHeight are those of an image, upright.
	SourceWidth  int `json:"source_width,omitempty"`
	SourceHeight int `json:"source_height,omitempty"`
}

// Output is one file made from a URL.
type Output struct {
	// Slot says which of the URL's outputs this is; a name once given stays with it.
	Slot string `json:"slot"`
	// Recipe identifies the settings that it was made with.
	Recipe string `json:"recipe,omitempty"`
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Format string `json:"format,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Item is one record that an extract rule found on a page.
type Item struct {
	Rule string
	JSON []byte
}

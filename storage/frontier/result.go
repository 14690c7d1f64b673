package frontier

import (
	"slices"
	"time"
)

// Change says how a URL compares with what the job had before a refresh.
type Change string

// The findings of a refresh.
const (
	New       Change = "new"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
	Gone      Change = "gone"
)

// Cause is a short, stable name by which failures and skips are grouped.
type Cause string

// Result is how a URL ended.
type Result struct {
	// Cause and Reason say why it failed or was skipped: as a name, and as a sentence.
	Cause  Cause  `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Temporary is set for a failure that a later run may not meet.
	Temporary  bool   `json:"temporary,omitempty"`
	HTTPStatus int    `json:"http_status,omitempty"`
	Attempts   int    `json:"attempts,omitempty"`
	Change     Change `json:"change,omitempty"`
	// ItemsChanged is set with the Change "changed" if the items are among what has.
	ItemsChanged bool `json:"items_changed,omitempty"`
	// LinksCarried is set if the page's links were taken over from the pass before. See [Carry].
	LinksCarried bool `json:"links_carried,omitempty"`
	// PrunedIn is the round in which the URL's outputs were pruned, or 0.
	PrunedIn int `json:"pruned_in,omitempty"`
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
	// Marks records the work that was done on the answer and left no file.
	Marks []Mark `json:"marks,omitempty"`
	// Notices are what the steps had to say of the answer, short of failing it.
	Notices []Notice `json:"notices,omitempty"`

	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	// Round is the [Job.Round] in which the server last sent or confirmed the copy. It is 0 if there is no copy.
	Round int `json:"round,omitempty"`
	// RenderedIn is the round in which the page was rendered for these outputs, or 0 if they are of the page as served.
	RenderedIn int `json:"rendered_in,omitempty"`
	// Recipe identifies the settings with which a page was read for links, if it was.
	Recipe string `json:"recipe,omitempty"`
	// LinksSaved is set when [Frontier.SavedLinks] has the answer's links.
	LinksSaved bool `json:"outlined,omitempty"`
	// HasLinks is set when the answer may lead to other URLs, so that a wider reach means more work.
	HasLinks bool `json:"leads,omitempty"`
	// SeedScopes has, for each host in a sitemap or feed, a digest of the seeds that its entries were compared with.
	SeedScopes map[string]uint32 `json:"seed_scopes,omitempty"`
	// NoFollow is set when the answer's header asked that its links not be followed.
	NoFollow bool `json:"nofollow,omitempty"`
	// Listing is set for a server's list of the files in a folder.
	Listing bool `json:"listing,omitempty"`
	// Captured is the date of the answer's WARC record, if it has one.
	Captured *time.Time `json:"captured,omitempty"`
	// ReferrerPolicy is the one that the answer's header or the page itself names, if any.
	ReferrerPolicy string `json:"referrer_policy,omitempty"`
	// Clash is set when a name that the user chose was taken, so that a file got a suffix.
	Clash bool `json:"clash,omitempty"`
	// SourceWidth and SourceHeight are those of an image, upright.
	SourceWidth  int `json:"source_width,omitempty"`
	SourceHeight int `json:"source_height,omitempty"`
	// FollowsLinks is set when the answer had links that belong to the job.
	FollowsLinks bool `json:"follows_links,omitempty"`
	// IsPage is set for HTML that was served as another type, and IsLogin for a page that is there for signing in.
	IsPage  bool `json:"is_page,omitempty"`
	IsLogin bool `json:"is_login,omitempty"`
	// Text stands for the words of a page that cannot be read again from Path, so that a refresh can compare them.
	Text string `json:"text,omitempty"`
	// Refused stands for the latest answer that was suspect for being one of many alike.
	Refused string `json:"refused,omitempty"`
	// Items is a digest of the items that the answer gave. It is empty if it gave none.
	Items string `json:"items,omitempty"`
}

// OriginalID is the ID of the output that [Copy.Path] names.
const OriginalID = "file"

// Output is one file made from a URL.
type Output struct {
	// ID says which of the URL's outputs this is; a name once given stays with it.
	ID string `json:"slot"`
	// Recipe identifies the settings that it was made with.
	Recipe string `json:"recipe,omitempty"`
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	// Digest changes with the file's content. State of version 1 has none.
	Digest string `json:"digest,omitempty"`
	// Changed is set if it took the place of a file with other content.
	Changed bool   `json:"changed,omitempty"`
	Width   int    `json:"width,omitempty"`
	Height  int    `json:"height,omitempty"`
	Format  string `json:"format,omitempty"`
	Note    string `json:"note,omitempty"`
	// StandIn is another URL's file that the user has in place of this one, which is kept out of sight.
	StandIn *Output `json:"stand_in,omitempty"`
	// Fingerprint describes how a picture looks, if similar ones are to be found.
	Fingerprint []byte `json:"fingerprint,omitempty"`
	// LeftOut is set for a sample that is not in its shard. DuplicateOf is the URL of the one that is there instead.
	LeftOut     bool   `json:"left_out,omitempty"`
	DuplicateOf string `json:"duplicate_of,omitempty"`
}

// Mark records that the work for an output was done with a recipe.
type Mark struct {
	OutputID string `json:"slot"`
	Recipe   string `json:"recipe,omitempty"`
}

// Notice is something that the user should know of a URL that did not fail.
type Notice struct {
	// Topic is the same for all URLs that are counted together, as in "target_bytes was not reached".
	Topic string `json:"topic"`
	// Detail is what is particular to this URL. It may be empty.
	Detail string `json:"detail,omitempty"`
	// OutputID names the work that gave the notice, which goes when the work is done again.
	OutputID string `json:"slot,omitempty"`
	// Shortfall is set if the user does not have what they asked for.
	Shortfall bool `json:"shortfall,omitempty"`
}

// Item is one record that was found in an answer.
type Item struct {
	Rule string
	JSON []byte
}

// Files returns all the files of the copy, with the original first.
func (c *Copy) Files() []Output {
	if original, ok := c.Output(OriginalID); ok {
		return append([]Output{original}, c.Outputs...)
	}
	return c.Outputs
}

// Output returns the file with an ID.
func (c *Copy) Output(id string) (Output, bool) {
	if id == OriginalID {
		return Output{ID: id, Path: c.Path, Bytes: c.Bytes, Digest: c.SHA256}, c.Path != ""
	}
	for _, output := range c.Outputs {
		if output.ID == id {
			return output, true
		}
	}
	return Output{}, false
}

// SetOutputs records files, each in place of whatever had its ID or its path.
func (c *Copy) SetOutputs(outputs []Output) {
	ids, paths := map[string]bool{}, map[string]bool{}
	var added []Output
	for _, output := range outputs {
		if output.ID == OriginalID {
			c.Path = output.Path
			continue
		}
		ids[output.ID], paths[output.Path] = true, true
		added = append(added, output)
	}
	// The list may be shared with another Copy.
	kept := slices.DeleteFunc(slices.Clone(c.Outputs), func(old Output) bool {
		return ids[old.ID] || paths[old.Path]
	})
	c.Outputs = slices.Concat(kept, added)
}

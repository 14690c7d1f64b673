package frontier

import "time"

// State is where a URL stands.
type State string

// The states of a URL. The package comment shows how they follow each other.
const (
	Pending    State = "pending"
	Taken      State = "taken"
	Waiting    State = "waiting"
	Done       State = "done"
	Failed     State = "failed"
	Skipped    State = "skipped"
	Redirected State = "redirected"
	Unfollowed State = "passed"
)

// Open reports whether work remains for a URL in this state.
func (s State) Open() bool { return s == Pending || s == Taken || s == Waiting }

// Role is a set of reasons to fetch a URL.
type Role uint8

// The roles. A URL keeps every role that it was found in.
const (
	Seed    Role = 1 << iota // named by the user, or where such a URL redirects
	Page                     // its links are followed
	Asset                    // needed to show a page
	Feed                     // a sitemap or a feed
	Outside                  // checked, but not followed
	Guess                    // tried in case it exists; its absence is no failure
	Detail                   // holds more of an item that another page lists
)

// Has reports whether r holds any of the roles in other.
func (r Role) Has(other Role) bool { return r&other != 0 }

// Reach is how a crawl got to a URL, and so how far it goes from there.
type Reach struct {
	Depth    int
	Priority int
	Roles    Role
	// Root is how many leading bytes of the URL's path the pages that it links to must share.
	Root int
}

// Widen returns the reach of a URL that was found both ways. The order of the two
// does not matter, so neither does the timing of a crawl.
func (r Reach) Widen(other Reach) Reach {
	root := min(r.Root, other.Root)
	switch mine, theirs := r.Roles.Has(Page), other.Roles.Has(Page); {
	case mine && !theirs:
		root = r.Root
	case theirs && !mine:
		root = other.Root
	}
	return Reach{
		Depth:    min(r.Depth, other.Depth),
		Priority: max(r.Priority, other.Priority),
		Roles:    r.Roles | other.Roles,
		Root:     root,
	}
}

// SeedOptions holds what a list said about one URL. It never holds a secret.
type SeedOptions struct {
	Mirrors []string `json:"mirrors,omitempty"`
	// Algorithm and Checksum give the digest, in hex, that the body must have.
	Algorithm string        `json:"algorithm,omitempty"`
	Checksum  string        `json:"checksum,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	// Secret is set when the list also gave headers, which only the list can supply again.
	Secret bool `json:"secret,omitempty"`
	// ETag is that of a local file when its folder was read. A copy with another is out of date.
	ETag string `json:"etag,omitempty"`
}

// Row is an input row that wants outputs of its own from a URL.
type Row struct {
	// Key tells the rows of one URL apart: an output name, or a sample's key.
	Key string
	// Position is the row's place in a dataset, or -1.
	Position int64
	Caption  string
	Columns  []byte // as JSON
}

// FetchState is what the attempts so far have left for the next one.
type FetchState struct {
	// NextURL is where the next request goes, if not to the URL itself: a mirror, or a
	// redirect's target on another host.
	NextURL   string `json:"at,omitempty"`
	Redirects int    `json:"hops,omitempty"`
	// AsGet is set once a redirect has turned a request with another method into a GET.
	AsGet bool `json:"as_get,omitempty"`
	// Mirror is the number, from 1, of the mirror in use.
	Mirror int `json:"mirror,omitempty"`
	// Retryable is set when an earlier mirror of this try had a temporary failure.
	Retryable bool `json:"passing,omitempty"`
	// Attempts counts them all, Retries those that used up a retry, and Waits those
	// that the host answered by asking us to wait.
	Attempts int `json:"attempts,omitempty"`
	Retries  int `json:"strikes,omitempty"`
	Waits    int `json:"waits,omitempty"`
	// MayCarry is set if the page's links need not be read, should it be unchanged. See [Carry].
	MayCarry bool `json:"may_carry,omitempty"`
	// Failures holds the latest attempts that did not succeed.
	Failures []FailedAttempt `json:"setbacks,omitempty"`
}

// FailedAttempt is one attempt that did not succeed.
type FailedAttempt struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
	// HTTPStatus is 0 if it got no answer.
	HTTPStatus int `json:"http_status,omitempty"`
}

// Entry is all that the frontier knows about one URL.
type Entry struct {
	// ID grows in order of arrival.
	ID  int64
	URL string
	// Request is the rest of what is sent. With URL it makes the entry's [Entry.Key].
	Request Request
	// Host is the host whose queue the entry is in.
	Host  string
	State State
	Reach
	// Parent is the entry that led to this one, or 0; Hops counts the redirects
	// that led straight to it.
	Parent int64
	Hops   int
	// Referrer is what a request may tell of the page that led to it: a URL, or "".
	Referrer string
	// Target is the entry that a redirect handed the work to, or 0.
	Target int64
	// Pass is the latest pass over the job that reached this URL.
	Pass    int
	Options SeedOptions
	Fetch   FetchState
	// Result is that of the latest time the entry ended, and zero before the first.
	Result Result
	// Rows is filled by Take only.
	Rows []Row

	rowCount int
	version  int // counts the times the entry was widened
}

// Requeue queues an entry that has ended, with all its retries. It makes no request if its copy is still current.
func (e *Entry) Requeue() { e.State, e.Fetch = Pending, FetchState{} }

// AskAgain queues an entry that has ended, so that its server is asked once more in the given round.
func (e *Entry) AskAgain(round int) {
	e.State, e.Fetch = Pending, FetchState{Failures: e.Fetch.Failures}
	e.Result.Round = min(e.Result.Round, round-1)
}

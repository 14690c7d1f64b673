package fetching

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// wantBody decides from an answer's header whether its body is of any use, and how large it may be.
func (s *Stage) wantBody(t *task.Task, r *fetch.Response) (maxBytes int64, read bool) {
	limits := &s.Policy.Limits
	switch reading := s.Policy.Reading(t.Roles, r.MediaType); {
	case reading == policy.AsPage || reading == policy.AsStyle || reading == policy.ForAnchors ||
		t.Roles.Has(frontier.Feed):
		maxBytes, read = int64(limits.MaxPageSize), true
	default:
		doc := t.Document()
		doc.Response, doc.ContentType, doc.Charset = r, r.MediaType, r.Charset
		maxBytes, read = s.Steps.Want(doc)
		read = read || reading != policy.Unread
	}
	return min(maxBytes, cmp.Or(int64(limits.MaxDownload), maxBytes)), read
}

// received takes in a 2xx answer.
func (s *Stage) received(ctx context.Context, t *task.Task) error {
	p, r := s.Policy, t.Response
	switch {
	case r.Declined && !p.Accepts(t.Subject()):
		t.Fail(cause.Skip(cause.NotAccepted, "matches no scope.accept pattern"))
		return nil
	case r.Declined && p.NeedsBody(t.Roles):
		t.Fail(cause.Skip(cause.NotWanted, "this job makes nothing of "+r.MediaType))
		return nil
	}
	var fresh frontier.Copy
	sum := ""
	if !r.Declined {
		sum = hex.EncodeToString(r.Body.SHA256[:])
	}
	same := t.Previous.Round > 0 && sum == t.Previous.SHA256
	if same { // so is all that was made of it
		fresh = t.Previous
		if t.Options.Checksum != "" && fresh.Path != "" && !s.savedFileMatches(ctx, &fresh) {
			fresh.Path = "" // so that it is saved again
		}
	}
	fresh.Bytes, fresh.SHA256, fresh.Round = r.Body.Size, sum, p.Round
	fresh.ContentType, fresh.Charset = r.MediaType, r.Charset
	fresh.ETag, fresh.LastModified = r.Header.Get("Etag"), r.Header.Get("Last-Modified")
	fresh.HasLinks = p.Reading(frontier.Page, r.MediaType) != policy.Unread || t.Roles.Has(frontier.Feed)
	fresh.NoFollow = robots.ParseTag(r.Header.Values("X-Robots-Tag"), p.Agent()).NoFollow()
	if p.WARC {
		fresh.Captured = new(time.Now())
	}
	fresh.ReferrerPolicy = policy.ParseReferrerPolicy(r.Header.Values("Referrer-Policy")...)
	fresh.FinalURL = ""
	if t.Final != t.Requested {
		fresh.FinalURL = t.Final.String()
	}
	s.adopt(t, fresh, same)
	if r.Declined {
		t.State = frontier.Done
		return nil
	}
	return s.verify(t)
}

// savedFileMatches reports whether a copy's file is still as it was served.
func (s *Stage) savedFileMatches(ctx context.Context, c *frontier.Copy) bool {
	hash := sha256.New()
	err := files.Output{Store: s.Steps.Store}.Copy(ctx, hash, c.Path)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == c.SHA256
}

// adopt makes a copy the task's, and notes how it compares with the one before.
func (s *Stage) adopt(t *task.Task, adopted frontier.Copy, same bool) {
	change := t.Result.Change
	switch {
	case s.Policy.Round == 1:
	case t.Previous.Round == 0 || change == frontier.Gone:
		change = frontier.New
	case !same:
		change = frontier.Changed
	case t.Previous.Round < s.Policy.Round || change == "":
		change = frontier.Unchanged
	}
	t.Target = 0
	t.Result = frontier.Result{HTTPStatus: t.Result.HTTPStatus, Attempts: t.Result.Attempts, Change: change, Copy: adopted}
}

// verify checks the body against the checksum that the job was given for it.
func (s *Stage) verify(t *task.Task) error {
	sum := seeds.Checksum{Algorithm: t.Options.Algorithm, Hex: t.Options.Checksum}
	if sum.IsZero() || sum.Algorithm == "sha-256" && sum.Hex == t.Result.SHA256 {
		return nil
	}
	body, err := t.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	err = sum.Verify(body)
	switch {
	case !errors.Is(err, seeds.ErrMismatch):
		return err
	case t.Response == nil: // the body is the saved file, and the checksum may be that of a new release
		refetch(t)
	default:
		s.failAttempt(t, cause.Fail(cause.Checksum, err.Error()))
	}
	return nil
}

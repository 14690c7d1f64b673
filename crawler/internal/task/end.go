package task

import (
	"crypto/sha256"
	"encoding/hex"

	"example.com/crawl/storage/frontier"
)

// End gives a task that has been through all steps its final state.
func (t *Task) End() {
	switch {
	case !t.Active():
	case t.Failure.IsZero():
		t.succeed()
	case len(t.Files) == 0:
		t.Fail(t.Failure)
	default:
		// The body is saved as served, but counts as no copy, so that the next attempt starts afresh.
		t.setFailure(t.Failure)
		t.Result.Round, t.Result.Marks = 0, nil
		t.Items, t.Links = nil, nil
	}
}

func (t *Task) succeed() {
	t.State = frontier.Done
	if t.Body == nil {
		return
	}
	t.Result.Items = ItemsDigest(t.Items)
	t.ReplaceItems = t.Result.Items != t.Previous.Items
	t.Result.LinksSaved = t.Links != nil
	if t.Links != nil {
		t.EncodedLinks, t.Links = t.Links.Encode(), nil
	}
}

// ItemsDigest returns the [frontier.Copy.Items] of a page with these items.
func ItemsDigest(items []frontier.Item) string {
	if len(items) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, item := range items {
		hash.Write([]byte(item.Rule))
		hash.Write(item.JSON)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

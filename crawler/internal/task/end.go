package task

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/frontier"
)

// End gives a task that has been through all steps its final state. See [policy.Policy.ComparesByOutputs].
func (t *Task) End(byOutputs bool) {
	switch {
	case !t.Active():
	case t.Failure.IsZero():
		t.succeed()
		if t.Body != nil {
			t.compareOutputs(byOutputs)
		}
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
	if t.Previous.RenderedIn != 0 && t.Rendering == nil {
		t.Result.Outputs = nil // those that are still wanted have been made again
	}
	t.Result.RenderedIn = 0
	if t.Rendering != nil {
		t.Result.RenderedIn = t.Result.Round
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

// compareOutputs notes which outputs differ from those before. Where the bytes as served are
// not kept, or are not what the outputs were made from, that decides whether the URL has changed.
func (t *Task) compareOutputs(byOutputs bool) {
	if t.Previous.Round == 0 || t.Previous.Round == t.Result.Round {
		return
	}
	digests := map[string]string{}
	for _, old := range t.Previous.Files() {
		digests[old.ID] = old.Digest
	}
	t.Result.ItemsChanged = t.ReplaceItems
	differ, keepsBytes := t.ReplaceItems, len(t.Records) > 0
	for i := range t.Files {
		output := &t.Files[i].Output
		output.Changed = output.Digest != digests[output.ID]
		differ, keepsBytes = differ || output.Changed, keepsBytes || output.ID == frontier.OriginalID
	}
	switch {
	case t.Result.Change == frontier.Changed && !differ && !keepsBytes && byOutputs:
		t.Result.Change = frontier.Unchanged
	case t.Result.Change == frontier.Unchanged && differ && t.Rendering != nil:
		t.Result.Change = frontier.Changed
	}
}

// Replacements returns the committed files that the task's new answer replaces or leaves behind.
func (t *Task) Replacements() []frontier.Replacement {
	newAnswer := t.Result.SHA256 != t.Previous.SHA256 || t.Result.Change == frontier.Changed
	noLongerRendered := t.Previous.RenderedIn != 0 && t.Result.RenderedIn == 0
	if t.State != frontier.Done || !newAnswer && !noLongerRendered {
		return nil
	}
	old := frontier.Entry{ID: t.ID, Result: frontier.Result{Copy: t.Previous}}
	return slices.DeleteFunc(old.Replacements(), func(r frontier.Replacement) bool { return state.IsInternal(r.Path) })
}

package steps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// maxBarrenPages ends a list that always names a next page, after this many in a row that had nothing new.
const maxBarrenPages = 100

// pagingState is what one page of a list carries to the next.
type pagingState struct {
	// Fingerprint is that of the page.
	Fingerprint uint64
	// Barren counts the pages in a row that have been empty or the same as the one before.
	Barren int
	// First and Latest are the signatures of the list's first page and of this one.
	First, Latest uint64
}

// signatureOf is the same for pages that have the same items and lead to the same next page.
func signatureOf(found extract.Found) uint64 {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%d %s %s", found.Fingerprint, found.Next[0].URL, found.Next[0].Body)
	return hash.Sum64()
}

// addNextPages asks for the pages after doc. It reports whether doc only repeats an earlier page of its list, as the
// answer to a last cursor of 0 often does.
func addNextPages(result *part.Result, doc *part.Document, found extract.Found) (isRepeat bool) {
	if len(found.Next) == 0 {
		return false
	}
	var before pagingState
	_ = json.Unmarshal(doc.Request.Data, &before) // a first page carries nothing
	signature := signatureOf(found)
	if signature == before.First || signature == before.Latest {
		return true
	}
	state := pagingState{Fingerprint: found.Fingerprint, First: cmp.Or(before.First, signature), Latest: signature}
	if found.Fingerprint == 0 || found.Fingerprint == before.Fingerprint {
		state.Barren = before.Barren + 1
	}
	if state.Barren >= maxBarrenPages {
		topic := fmt.Sprintf("paging was ended after %d pages in a row with nothing new", maxBarrenPages)
		result.Notices = append(result.Notices, frontier.Notice{Topic: topic, Shortfall: true})
		return false
	}
	data, _ := json.Marshal(state) // it holds only numbers
	list := cmp.Or(doc.Request.List, doc.Request.Key(doc.Requested.String()))
	for _, next := range found.Next {
		request := frontier.Request{
			List: list, Page: doc.Request.Page + 1,
			Method: next.Method, ContentType: next.ContentType, Body: next.Body, Data: data,
		}
		result.Requests = append(result.Requests, part.Request{URL: next.URL, Via: policy.ViaNext, Request: request})
	}
	return false
}

// brokenAnswer returns the failure of an answer that came as a success and stands where items should be. If it were
// taken for an empty page, the rest of its list would be lost in silence.
func brokenAnswer(doc *part.Document, found extract.Found) cause.Failure {
	switch {
	case found.Refusal != "":
		reason := "it answers with an error in place of items: " + found.Refusal
		return cause.Failure{Cause: cause.Page, Reason: reason, Temporary: true}
	case found.NotJSON && doc.Request.List != "":
		reason := "it is the next page of a JSON list, and is not JSON"
		return cause.Failure{Cause: cause.Page, Reason: reason, Temporary: true}
	}
	return cause.Failure{}
}

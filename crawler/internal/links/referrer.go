package links

import (
	"bytes"

	"example.com/crawl/pipeline/markup"
)

// OwnPolicy is a referrer policy that holds for one reference, in place of the page's.
type OwnPolicy struct {
	Ref    int // the index in [Page.Refs]
	Policy string
}

// openPicture is a <picture> whose <img> has not come yet.
type openPicture struct {
	open     bool
	firstRef int
}

// noteReferrerPolicy records the policy of the current tag, whose references begin at first.
func (s *Scanner) noteReferrerPolicy(name []byte, first int) {
	if s.picture.open && string(name) == "img" { // its policy holds for the picture's sources too
		first, s.picture = s.picture.firstRef, openPicture{}
	}
	if !s.tag.has(attrRel) && !s.tag.has(attrReferrerPolicy) {
		return
	}
	policy := string(s.attribute(attrReferrerPolicy).text)
	for word := range bytes.FieldsSeq(s.attribute(attrRel).text) {
		if markup.EqualFold(word, "noreferrer") {
			policy = "no-referrer"
		}
	}
	for ref := first; policy != "" && ref < len(s.page.Refs); ref++ {
		s.page.OwnPolicies = append(s.page.OwnPolicies, OwnPolicy{ref, policy})
	}
}

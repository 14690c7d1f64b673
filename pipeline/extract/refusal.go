package extract

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// checkAnswer sets Refusal and NotJSON in what was found. Many APIs give their errors the status 200.
func (r *reading) checkAnswer(x *Extractor) {
	var wanted formats
	for _, rule := range x.rules {
		wanted = wanted.or(rule.formatsIn(r.page))
	}
	for _, p := range x.paging {
		wanted = wanted.or(p.formatsIn(r.page))
	}
	r.found.NotJSON = wanted.json && !wanted.overlaps(r.format) && r.page.Status != http.StatusNoContent
	gaveNothing := len(r.found.Items)+len(r.found.Next)+len(r.links.list) == 0
	if r.format.json && (wanted.json || r.page.IsDetail) && gaveNothing && reportsError(r.json) {
		r.found.Refusal = strings.Join(strings.Fields(excerpt(r.json.Raw)), " ")
	}
}

// ReportsError reports whether the page is a short JSON answer that has one of the usual forms of an error.
func (p *Page) ReportsError() bool {
	const longestError = 4 << 10
	if len(p.Body) > longestError || !p.looksLikeJSON() {
		return false
	}
	answer, err := p.parseJSON()
	return err == nil && reportsError(answer)
}

// reportsError reports whether an answer has one of the usual forms of an error.
func reportsError(answer rawjson.Value) bool {
	if !answer.IsObject() {
		return false
	}
	var failed, hasMessage, hasData bool
	answer.ForEach(func(key, value rawjson.Value) bool {
		isSet := hasValue(value) && value.Raw != "{}" && value.Raw != "0" && value.Type != gjson.False
		switch strings.ToLower(strings.ReplaceAll(key.Str, "_", "")) {
		case "error", "errors", "errormessage", "errorcode":
			failed = failed || isSet
		case "ok", "success":
			failed = failed || value.Type == gjson.False
		case "status":
			failed = failed || strings.EqualFold(value.Str, "error") || strings.EqualFold(value.Str, "fail")
		case "message", "detail":
			hasMessage = hasMessage || isSet
		default:
			hasData = hasData || value.Type == gjson.JSON || value.Type == gjson.Null
		}
		return true
	})
	return failed || hasMessage && !hasData
}

package robots

import (
	"net/http"
	"strings"
)

// TrainingOptOut returns the name of the header by which an answer opts out of datasets for machine learning, or "".
// It knows X-Robots-Tag, tdm-reservation (the W3C's TDM Reservation Protocol) and Content-Usage (the IETF's AI
// Preferences).
func TrainingOptOut(header http.Header, agent string) string {
	switch {
	case ParseTag(header.Values("X-Robots-Tag"), agent).NoDatasets():
		return "X-Robots-Tag"
	case reservesMining(header.Values("Tdm-Reservation")):
		return "tdm-reservation"
	case forbidsTraining(header.Values("Content-Usage")):
		return "Content-Usage"
	}
	return ""
}

func reservesMining(values []string) bool {
	for value := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if strings.TrimSpace(value) == "1" {
			return true
		}
	}
	return false
}

// forbidsTraining reads preferences such as "train-ai=n, search=y". One for a narrow use overrides one for a wider
// use. A dataset may serve any model, so an objection to generative models is enough.
func forbidsTraining(values []string) bool {
	stated := map[string]string{}
	for member := range strings.SplitSeq(strings.ToLower(strings.Join(values, ",")), ",") {
		member, _, _ = strings.Cut(member, ";") // Parameters follow.
		use, answer, _ := strings.Cut(member, "=")
		stated[strings.TrimSpace(use)] = strings.TrimSpace(answer)
	}
	if stated["train-genai"] == "n" || stated["genai"] == "n" {
		return true
	}
	// From narrow to wide, under the names of the successive drafts.
	for _, use := range []string{"train-ai", "ai", "bots", "all", "tdm"} {
		if stated[use] == "y" || stated[use] == "n" {
			return stated[use] == "n"
		}
	}
	return false
}

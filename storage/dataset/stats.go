package dataset

import (
	"cmp"
	"encoding/json"
	"io"
	"time"
)

type stats struct {
	Count            int            `json:"count"`
	Successes        int            `json:"successes"`
	FailedToDownload int            `json:"failed_to_download"`
	FailedToResize   int            `json:"failed_to_resize"`
	Duplicates       int            `json:"duplicates,omitempty"`
	Duration         float64        `json:"duration"`
	StartTime        float64        `json:"start_time"`
	EndTime          float64        `json:"end_time"`
	Outcomes         map[string]int `json:"status_dict"`
}

// WriteStats writes the statistics of a shard whose rows were worked on from
// start to end.
func WriteStats(w io.Writer, samples []Sample, start, end time.Time) error {
	st := stats{
		Count:     len(samples),
		Duration:  end.Sub(start).Seconds(),
		StartTime: float64(start.UnixMicro()) / 1e6,
		EndTime:   float64(end.UnixMicro()) / 1e6,
		Outcomes:  map[string]int{},
	}
	for _, s := range samples {
		switch s.Status {
		case Success:
			st.Successes++
		case FailedToResize:
			st.FailedToResize++
		case Duplicate:
			st.Duplicates++
		default:
			st.FailedToDownload++
		}
		st.Outcomes[cmp.Or(s.Error, string(s.Status))]++
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "    ")
	return out.Encode(st)
}

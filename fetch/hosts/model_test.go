package hosts

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.com/crawl/fetch/hosts/hoststest"
)

const ms, sec = time.Millisecond, time.Second

// site is one simulated host and what became of it.
type site struct {
	ask   func(t time.Duration) hoststest.Reply
	pace  *Pace
	files int // not yet requested, or refused
	// way is how long a request or a reply travels. Each takes up to a quarter more.
	way     time.Duration
	source  Source
	streams int

	refusals        int
	lowest          int // of the limit
	peak            int // of the requests in flight
	loads, finishes int // for their mean
}

func newSite(ask func(time.Duration) hoststest.Reply, most, files int) *site {
	return &site{ask: ask, pace: NewPace(Limits{Max: most}), files: files, lowest: most, way: ms / 4}
}

// flight is a request on its way to the host, or else a reply on its way back.
type flight struct {
	site       *site
	permit     Permit
	reply      *hoststest.Reply
	sent, ends time.Time
}

// simulate fetches every file, longest backlog first, and returns how long it took.
func simulate(slots int, sites ...*site) time.Duration {
	start, random := time.Unix(1e9, 0), rand.New(rand.NewPCG(1, 1))
	travel := func(s *site) time.Duration { return s.way + time.Duration(random.Int64N(int64(s.way/4))) }
	var flights []flight
	for now := start; ; {
		var best *site
		var wake []time.Time
		for _, s := range sites {
			switch at, ok := s.pace.ReadyAt(now); {
			case !ok || !s.pace.Admits(File) || s.files == 0 || len(flights) == slots:
			case at.After(now):
				wake = append(wake, at.Add(time.Duration(random.Int64N(int64(ms))))) // timers are late
			case best == nil || s.files > best.files:
				best = s
			}
		}
		if best != nil {
			best.files--
			permit := best.pace.Start(File, now)
			flights = append(flights, flight{site: best, permit: permit, sent: now, ends: now.Add(travel(best))})
			continue
		}
		for _, f := range flights {
			wake = append(wake, f.ends)
		}
		if len(wake) == 0 {
			return now.Sub(start)
		}
		now = slices.MinFunc(wake, time.Time.Compare)
		i := slices.IndexFunc(flights, func(f flight) bool { return f.ends.Equal(now) })
		if i < 0 {
			continue
		}
		if f := &flights[i]; f.reply == nil {
			f.reply = new(f.site.ask(now.Sub(start)))
			f.ends = now.Add(f.reply.Latency + travel(f.site))
		} else {
			f.land()
			flights = slices.Delete(flights, i, i+1)
		}
	}
}

func (f flight) land() {
	s := f.site
	outcome := Outcome{Kind: Answered, Latency: f.ends.Sub(f.sent), Source: s.source, Streams: s.streams}
	if f.reply.Refused {
		outcome = refuse(f.reply.RetryAfter)
		s.refusals++
		s.files++
	}
	s.loads += s.pace.InFlight()
	s.peak = max(s.peak, s.pace.InFlight())
	s.pace.Finish(f.permit, outcome, f.ends)
	s.lowest = min(s.lowest, s.pace.Limit())
	s.finishes++
}

func refuse(retryAfter time.Duration) Outcome { return Outcome{Kind: Refused, RetryAfter: retryAfter} }

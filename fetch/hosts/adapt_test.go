package hosts

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/crawl/fetch/hosts/hoststest"
)

// The bounds in these tests are multiples of what the model allows a client that knows it.

type model = hoststest.Model

const files, seeds = 2000, 5

// play fetches the files from a model under several seeds. No request may come before its time.
func play(t *testing.T, m model, most int, check func(s *site, took, best time.Duration)) {
	t.Helper()
	best := m.Best(files, most)
	for seed := range uint64(seeds) {
		host := m.Start(seed)
		s := newSite(host.Ask, most, files)
		took := simulate(1000, s)
		t.Logf("%.2f times the best of %v, %d refusals", took.Seconds()/best.Seconds(), best, s.refusals)
		check(s, took, best)
		if host.Early > 0 {
			t.Errorf("%d requests came before a Retry-After had passed", host.Early)
		}
	}
}

// A limit can only be found by meeting it, so each phase of a model may cost a few of its waits. Beyond that, a job
// takes at most 1.5 times the best time, and draws one refusal for twenty files.
func TestLimitsAreFound(t *testing.T) {
	const waitsPerPhase = 6
	for name, m := range map[string]model{
		"4 seats":                {{Latency: 100 * ms, Seats: 4, RetryAfter: sec}},
		"4 seats, uneven pages":  {{Latency: 100 * ms, Spread: 1, Seats: 4, RetryAfter: sec}},
		"1 seat":                 {{Latency: 50 * ms, Seats: 1, RetryAfter: sec}},
		"20 seats":               {{Latency: 200 * ms, Seats: 20, RetryAfter: sec}},
		"3 seats, no wait":       {{Latency: 100 * ms, Seats: 3}},
		"10 a second":            {{Latency: 20 * ms, Rate: 10, Burst: 10, RetryAfter: sec}},
		"10 a second, no wait":   {{Latency: 20 * ms, Rate: 10, Burst: 5}},
		"no burst":               {{Latency: 20 * ms, Rate: 10, RetryAfter: sec}},
		"no burst, no wait":      {{Latency: 20 * ms, Rate: 10}},
		"no burst, far away":     {{Latency: 350 * ms, Spread: 0.3, Rate: 10, RetryAfter: sec}},
		"1 a second":             {{Latency: 20 * ms, Rate: 1, Burst: 3}},
		"20 a second, far away":  {{Latency: 200 * ms, Rate: 20, Burst: 20, RetryAfter: sec}},
		"200 a second":           {{Latency: ms, Rate: 200, Burst: 20, RetryAfter: sec}},
		"60 a minute":            {{Latency: 20 * ms, Rate: 1, Burst: 60, RetryAfter: 30 * sec}},
		"100 in each 10 seconds": {{Latency: 20 * ms, Window: 10 * sec, Burst: 100, RetryAfter: sec}},
		"seats and a rate":       {{Latency: 100 * ms, Spread: 0.5, Seats: 3, Rate: 20, Burst: 10, RetryAfter: sec}},
		"seats are taken away":   {{Latency: 100 * ms, Until: 10 * sec}, {Latency: 100 * ms, Seats: 2, RetryAfter: sec}},
		"crowded, then free":     {{Latency: 100 * ms, Seats: 1, RetryAfter: sec, Until: 10 * sec}, {Latency: 100 * ms}},
		"limited, then free":     {{Latency: 100 * ms, Rate: 2, Burst: 2, Until: 30 * sec}, {Latency: 100 * ms}},
		"limited for long":       {{Latency: 100 * ms, Rate: 1, Burst: 2, Until: 600 * sec}, {Latency: 100 * ms}},
		"down, then up":          {{Latency: ms, Chance: 1, Until: 30 * sec}, {Latency: 100 * ms}},
		"the rate tightens": {
			{Latency: 20 * ms, Rate: 20, Burst: 5, Until: 30 * sec}, {Latency: 20 * ms, Rate: 4, Burst: 5},
		},
		"closed for a while": {
			{Latency: 100 * ms, Until: 5 * sec}, {Latency: ms, Chance: 1, RetryAfter: 5 * sec, Until: 20 * sec},
			{Latency: 100 * ms},
		},
		"slow to start": {
			{Latency: 400 * ms, Seats: 1, Until: 5 * sec}, {Latency: 200 * ms, Seats: 3, Until: 15 * sec},
			{Latency: 100 * ms},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var finding time.Duration
			for _, phase := range m {
				finding += waitsPerPhase * phase.RetryAfter
			}
			last := m[len(m)-1]
			endsFree, most := last == hoststest.Phase{Latency: last.Latency}, max(6, 3*last.Seats)
			play(t, m, most, func(s *site, took, best time.Duration) {
				if within := best*3/2 + finding; took > within || s.refusals > files/20 {
					t.Errorf("took %v with %d refusals, want at most %v", took, s.refusals, within)
				}
				if endsFree && (s.pace.Limit() != most || s.pace.throttle.gap > 0) {
					t.Errorf("the host is free, but has a limit of %d and a gap of %v", s.pace.Limit(), s.pace.throttle.gap)
				}
			})
		})
	}
}

func TestTheAutomaticLimitUsesTheRoomThatAHostHas(t *testing.T) {
	const latency = 80 * ms
	for name, c := range map[string]struct {
		limits  Limits
		source  Source
		streams int
		want    int
	}{
		"files over HTTP/2":     {source: Static, streams: 100, want: 100},
		"few streams":           {source: Static, streams: 16, want: 16},
		"pages made on demand":  {source: OnDemand, streams: 100, want: 6},
		"files over HTTP/1":     {source: Static, want: 6},
		"pictures over HTTP/1":  {limits: Limits{MaxHTTP1: 32}, source: Static, want: 32},
		"a given limit":         {limits: Limits{Max: 10}, source: Static, streams: 100, want: 10},
		"a given limit of many": {limits: Limits{Max: 50}, source: OnDemand, want: 50},
	} {
		m := model{{Latency: latency}}
		s := newSite(m.Start(0).Ask, 0, files)
		s.pace, s.source, s.streams = NewPace(c.limits), c.source, c.streams
		doublings := math.Ceil(math.Log2(float64(c.want) / 6))
		within := m.Best(files, c.want)*102/100 + time.Duration(doublings+1)*latency
		if took := simulate(1000, s); took > within || s.peak != c.want {
			t.Errorf("%s: took %v with %d at once, want at most %v", name, took, s.peak, within)
		}
	}
}

// A host that queues what it cannot work on is kept busy, by less than twice as many requests as it has workers.
func TestAHostThatQueuesIsNotCrowded(t *testing.T) {
	for name, m := range map[string]model{
		"8 workers":        {{Latency: 80 * ms, Workers: 8}},
		"8 uneven workers": {{Latency: 80 * ms, Spread: 0.3, Workers: 8}},
		"2 workers":        {{Latency: 100 * ms, Workers: 2}},
		"20 workers":       {{Latency: 80 * ms, Workers: 20}},
		"a cold start":     {{Latency: 130 * ms, Workers: 8, Until: ms}, {Latency: 80 * ms, Workers: 8}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, m, 100, func(s *site, took, best time.Duration) {
				mean := float64(s.loads) / float64(s.finishes)
				t.Logf("%.1f open", mean)
				if mean > 1.8*float64(m[0].Workers) || took > best*10/9 {
					t.Errorf("%.1f requests open on average, for %v against %v", mean, took, best)
				}
			})
		})
	}
	s := newSite(model{{Latency: 100 * ms, Workers: 2, Until: 30 * sec}, {Latency: 100 * ms}}.Start(0).Ask, 32, 5000)
	simulate(32, s)
	if s.pace.Limit() != 32 {
		t.Errorf("limit %d after the host recovered", s.pace.Limit())
	}
}

func TestRefusalsByChanceKeepThePace(t *testing.T) {
	for name, phase := range map[string]hoststest.Phase{
		"1%":               {Latency: 50 * ms, Chance: 0.01},
		"10%":              {Latency: 50 * ms, Chance: 0.1},
		"half":             {Latency: 50 * ms, Chance: 0.5},
		"5%, told to wait": {Latency: 50 * ms, Chance: 0.05, RetryAfter: sec},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, model{phase}, 6, func(_ *site, took, best time.Duration) {
				if took > 3*best {
					t.Errorf("took %v against %v", took, best)
				}
			})
		})
	}
}

func TestChanceDoesNotExcuseARateLimit(t *testing.T) {
	const chance = 0.05
	play(t, model{{Latency: 20 * ms, Rate: 20, Burst: 10, Chance: chance}}, 6, func(s *site, _, _ time.Duration) {
		if s.refusals > 5*chance*files {
			t.Errorf("%d refusals", s.refusals)
		}
	})
}

func TestUnevenHostsShareSlots(t *testing.T) {
	const quick, slow = 50 * ms, 400 * ms
	var sites []*site
	for n := range 24 {
		latency := quick
		if n%6 == 5 {
			latency = slow
		}
		sites = append(sites, newSite(model{{Latency: latency, Seats: 4, RetryAfter: sec}}.Start(0).Ask, 6, 50))
	}
	took, refusals := simulate(256, sites...), 0
	for _, s := range sites {
		refusals += s.refusals
	}
	// A slow host has 13 rounds and one wait, and no host is asked for more than two too many.
	if within := 13*slow + sec; took > within || refusals > 2*len(sites) {
		t.Errorf("took %v with %d refusals, want at most %v and two for each host", took, refusals, within)
	}
}

func TestLatencyUnrelatedToLoadKeepsTheLimit(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		slowFrom := time.Duration(seed) * 100 * ms
		for name, ask := range map[string]func(time.Duration) hoststest.Reply{
			"loopback noise": model{{Latency: ms, Spread: 1}}.Start(seed).Ask,
			"slow and noisy": model{{Latency: 650 * ms, Spread: 1}}.Start(seed).Ask,
			"turns slow":     model{{Latency: 10 * ms, Until: slowFrom}, {Latency: sec}}.Start(seed).Ask,
			"mixed pages": func(time.Duration) hoststest.Reply {
				return hoststest.Reply{Latency: []time.Duration{5 * ms, 2 * sec}[random.IntN(2)]}
			},
		} {
			s := newSite(ask, 100, files)
			simulate(100, s)
			if s.lowest < 6 || s.peak < 50 {
				t.Errorf("%s, seed %d: the limit was between %d and %d", name, seed, s.lowest, s.peak)
			}
		}
	}
}

func TestLongDownloadsDoNotHoldUpOtherRequests(t *testing.T) {
	const long, latency = time.Hour, 200 * ms
	turnsSlow, asked := model{{Latency: 10 * ms, Until: sec}, {Latency: latency}}.Start(0), 0
	s := newSite(func(at time.Duration) hoststest.Reply {
		asked++
		if asked <= 4 {
			return hoststest.Reply{Latency: long}
		}
		return turnsSlow.Ask(at)
	}, 6, files)
	if took := simulate(6, s); took > long+latency {
		t.Errorf("took %v", took)
	}
}

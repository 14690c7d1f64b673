package hosts

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/crawl/fetch/hosts/hoststest"
)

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
		if check(s, took, best); host.Early > 0 {
			t.Errorf("%d requests came before a Retry-After had passed", host.Early)
		}
	}
}

// Every host has the same budget, which follows from the method and from the model alone.
//
// A spacing is found to within a step of a sixth, and probes may take a tenth of the time.
// Each phase must be found anew, at the cost of three refusals (seats, rate, search), a
// search that lasts as long again, and what goes unused until the next probe.
func TestLimitsAreFound(t *testing.T) {
	const slack = (1 + 1.0/6) * (1 + 1.0/patienceFactor)
	for name, c := range map[string]struct {
		model model
		most  int
	}{
		"4 seats":                   {model{{Latency: 100 * ms, Seats: 4, RetryAfter: sec}}, 6},
		"4 seats, uneven pages":     {model{{Latency: 100 * ms, Spread: 1, Seats: 4, RetryAfter: sec}}, 6},
		"1 seat":                    {model{{Latency: 50 * ms, Seats: 1, RetryAfter: sec}}, 6},
		"20 seats":                  {model{{Latency: 200 * ms, Seats: 20, RetryAfter: sec}}, 64},
		"3 seats, no wait":          {model{{Latency: 100 * ms, Seats: 3}}, 6},
		"10 a second":               {model{{Latency: 20 * ms, Rate: 10, Burst: 10, RetryAfter: sec}}, 6},
		"10 a second, no wait":      {model{{Latency: 20 * ms, Rate: 10, Burst: 5}}, 6},
		"no burst":                  {model{{Latency: 20 * ms, Rate: 10, RetryAfter: sec}}, 6},
		"no burst, no wait":         {model{{Latency: 20 * ms, Rate: 10}}, 6},
		"no burst, far away":        {model{{Latency: 350 * ms, Spread: 0.3, Rate: 10, RetryAfter: sec}}, 6},
		"1 a second":                {model{{Latency: 20 * ms, Rate: 1, Burst: 3}}, 6},
		"20 a second, far away":     {model{{Latency: 200 * ms, Rate: 20, Burst: 20, RetryAfter: sec}}, 6},
		"200 a second":              {model{{Latency: ms, Rate: 200, Burst: 20, RetryAfter: sec}}, 6},
		"60 a minute":               {model{{Latency: 20 * ms, Rate: 1, Burst: 60, RetryAfter: 30 * sec}}, 6},
		"100 in each 10 seconds":    {model{{Latency: 20 * ms, Window: 10 * sec, Burst: 100, RetryAfter: sec}}, 6},
		"seats and a rate":          {model{{Latency: 100 * ms, Spread: 0.5, Seats: 3, Rate: 20, Burst: 10, RetryAfter: sec}}, 6},
		"seats are taken away":      {model{{Latency: 100 * ms, Until: 10 * sec}, {Latency: 100 * ms, Seats: 2, RetryAfter: sec}}, 6},
		"the rate tightens":         {model{{Latency: 20 * ms, Rate: 20, Burst: 5, Until: 30 * sec}, {Latency: 20 * ms, Rate: 4, Burst: 5}}, 6},
		"crowded, then free":        {model{{Latency: 100 * ms, Seats: 1, RetryAfter: sec, Until: 10 * sec}, {Latency: 100 * ms}}, 6},
		"limited, then free":        {model{{Latency: 100 * ms, Rate: 2, Burst: 2, Until: 30 * sec}, {Latency: 100 * ms}}, 6},
		"down, then up":             {model{{Latency: ms, Chance: 1, Until: 30 * sec}, {Latency: 100 * ms}}, 6},
		"closed for a while":        {model{{Latency: 100 * ms, Until: 5 * sec}, {Latency: ms, Chance: 1, RetryAfter: 5 * sec, Until: 20 * sec}, {Latency: 100 * ms}}, 6},
		"slow to start, then quick": {model{{Latency: 400 * ms, Seats: 1, Until: 5 * sec}, {Latency: 200 * ms, Seats: 3, Until: 15 * sec}, {Latency: 100 * ms}}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			var finding time.Duration
			for _, phase := range c.model {
				finding += 6 * phase.RetryAfter
			}
			// A first round may be refused whole, and so may a later one in each phase. After
			// that, one probe fails for each spacing that holds, and strikes halve that at least.
			refusals := 2*c.most*len(c.model) + files/(2*holdAnswers)
			last := c.model[len(c.model)-1]
			free := last == hoststest.Phase{Latency: last.Latency}
			play(t, c.model, c.most, func(s *site, took, best time.Duration) {
				if within := time.Duration(slack*float64(best)) + finding; took > within || s.refusals > refusals {
					t.Errorf("took %v with %d refusals, want at most %v and %d", took, s.refusals, within, refusals)
				}
				if free && (s.pace.Limit() != c.most || s.pace.gap > 0) {
					t.Errorf("the host is free, but has a limit of %d and a spacing of %v", s.pace.Limit(), s.pace.gap)
				}
			})
		})
	}
}

// Probes that failed while the limit lasted must not put the next one off for longer than maxPatience.
func TestALimitThatIsLiftedIsNoticed(t *testing.T) {
	const lifted, speedingUp = 10 * time.Minute, 30 * sec
	play(t, model{{Latency: 100 * ms, Rate: 1, Burst: 2, Until: lifted}, {Latency: 100 * ms}}, 6, func(_ *site, took, best time.Duration) {
		if within := best + maxPatience + speedingUp; took > within {
			t.Errorf("took %v, want at most %v", took, within)
		}
	})
}

func TestAHealthyHostIsNeverHeldBack(t *testing.T) {
	const latency = 100 * ms
	for _, most := range []int{6, 100} {
		play(t, model{{Latency: latency}}, most, func(s *site, took, best time.Duration) {
			rounds := 1 + math.Ceil(math.Log2(float64(most)/openingLimit)) // the last, and those of doubling
			if within := best + best/100 + time.Duration(rounds)*latency; took > within || s.pace.Limit() != most {
				t.Errorf("took %v at a limit of %d, want at most %v", took, s.pace.Limit(), within)
			}
		})
	}
}

// Chance is shown by three surprises, after three cuts that each seemed right. For those
// six refusals in every mostExcuses, the pace may be a quarter of the best.
func TestRefusalsByChanceKeepThePace(t *testing.T) {
	for name, phase := range map[string]hoststest.Phase{
		"1%":               {Latency: 50 * ms, Chance: 0.01},
		"10%":              {Latency: 50 * ms, Chance: 0.1},
		"5%, told to wait": {Latency: 50 * ms, Chance: 0.05, RetryAfter: sec},
	} {
		t.Run(name, func(t *testing.T) {
			refusals := files * phase.Chance / (1 - phase.Chance)
			trials := math.Ceil(refusals / mostExcuses)
			slowed := min(trials*2*enoughSurprises/refusals, 1)
			luck := 1 + 2/math.Sqrt(refusals) // two standard deviations
			var mean float64
			play(t, model{phase}, 6, func(_ *site, took, best time.Duration) { mean += took.Seconds() / best.Seconds() / seeds })
			if most := luck * (1 + 3*slowed); mean > most {
				t.Errorf("took %.2f times the best, want at most %.2f", mean, most)
			}
		})
	}
}

func TestAHostInTroubleIsSparedButServed(t *testing.T) {
	const latency = 50 * ms
	play(t, model{{Latency: latency, Chance: 0.4}}, 6, func(s *site, took, _ time.Duration) {
		// Three surprises double the spacing of one request at a time, and then it is measured afresh.
		requests := time.Duration(files + s.refusals)
		if least, most := files*latency, requests*latency<<enoughSurprises; took < least || took > most {
			t.Errorf("took %v, want %v to %v", took, least, most)
		}
	})
}

func TestChanceDoesNotExcuseARateLimit(t *testing.T) {
	play(t, model{{Latency: 20 * ms, Rate: 20, Burst: 10, Chance: 0.05}}, 6, func(s *site, _, _ time.Duration) {
		if most := files / answersPerRefusal; s.refusals > most {
			t.Errorf("%d refusals, want at most %d", s.refusals, most)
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
	took, refusals := simulate(32, sites...), 0
	for _, s := range sites {
		refusals += s.refusals
	}
	// A slow host has 13 rounds and one wait, and no host is asked for more than two too many.
	if within := 13*slow + sec; took > within || refusals > 2*len(sites) {
		t.Errorf("took %v with %d refusals, want at most %v and two for each host", took, refusals, within)
	}
}

func TestLatencyUnrelatedToLoadKeepsTheLimit(t *testing.T) {
	for seed := range uint64(20) {
		luck := rand.New(rand.NewPCG(seed, 0))
		for name, ask := range map[string]func(time.Duration) hoststest.Reply{
			"loopback noise": model{{Latency: ms, Spread: 1}}.Start(seed).Ask,
			"slow and noisy": model{{Latency: 650 * ms, Spread: 1}}.Start(seed).Ask,
			"turns slow":     model{{Latency: 10 * ms, Until: time.Duration(seed) * 100 * ms}, {Latency: sec}}.Start(seed).Ask,
			"mixed pages": func(time.Duration) hoststest.Reply {
				return hoststest.Reply{Latency: []time.Duration{5 * ms, 2 * sec}[luck.IntN(2)]}
			},
		} {
			s := newSite(ask, 6, files)
			if simulate(32, s); s.lowest != 6 {
				t.Errorf("%s, seed %d: limit fell to %d", name, seed, s.lowest)
			}
		}
	}
}

func TestLatencyRisingWithLoadLowersTheLimit(t *testing.T) {
	const most = 32
	queue := hoststest.Phase{Latency: 100 * ms, Workers: 2, Until: 30 * sec}
	play(t, model{queue}, most, func(s *site, took, best time.Duration) {
		if mean := s.limits / s.finishes; mean > most/2 || took > best+best/20 {
			t.Errorf("mean limit %d in %v, want it halved at the server's full rate", mean, took)
		}
	})
	s := newSite(model{queue, {Latency: 100 * ms}}.Start(0).Ask, most, 5000)
	if simulate(most, s); s.pace.Limit() != most {
		t.Errorf("limit %d after the host recovered", s.pace.Limit())
	}
}

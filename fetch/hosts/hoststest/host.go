package hoststest

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Grace is how long after a Retry-After a request may still arrive, having been on its way.
const Grace = 100 * time.Millisecond

// Reply is what a host does with a request.
type Reply struct {
	Refused    bool
	RetryAfter time.Duration // of a refusal, which is sent at once
	Latency    time.Duration // of an answer
}

// Counts is what a host has seen.
type Counts struct {
	Answered, Refused int
	// Early is the requests that came before a Retry-After had passed.
	Early int
}

// Host plays a model. It is not safe for concurrent use.
type Host struct {
	Counts
	model  Model
	random *rand.Rand
	tokens bucket
	ends   []time.Duration // of the requests being served, in order

	waitFrom, waitTo time.Duration
}

// Start returns a host whose luck follows from the seed.
func (m Model) Start(seed uint64) *Host {
	return &Host{model: m, random: rand.New(rand.NewPCG(seed, 0))}
}

// Ask takes a request that arrives at time t, which must not go backwards.
func (h *Host) Ask(t time.Duration) Reply {
	if t > h.waitFrom+Grace && t < h.waitTo {
		h.Early++
	}
	p := h.model.at(t)
	h.ends = slices.DeleteFunc(h.ends, func(end time.Duration) bool { return end <= t })
	spent := h.tokens.fill(p, t) && h.tokens.level < 1-1e-9
	if spent || p.Seats > 0 && len(h.ends) >= p.Seats || h.random.Float64() < p.Chance {
		return h.refuse(p, t)
	}
	h.tokens.level--
	h.Answered++
	begins := t
	if p.Workers > 0 && len(h.ends) >= p.Workers {
		begins = h.ends[len(h.ends)-p.Workers]
	}
	end := begins + time.Duration(float64(p.Latency)*math.Exp(p.Spread*(h.random.NormFloat64()-p.Spread/2)))
	h.ends = append(h.ends, end)
	slices.Sort(h.ends)
	return Reply{Latency: end - t}
}

func (h *Host) refuse(p Phase, t time.Duration) Reply {
	h.Refused++
	wait := p.RetryAfter
	if p.Window > 0 && wait > 0 {
		wait = (p.Window - t%p.Window + time.Second - 1).Truncate(time.Second)
	}
	if t >= h.waitTo {
		h.waitFrom, h.waitTo = t, t+wait
	}
	return Reply{Refused: true, RetryAfter: wait}
}

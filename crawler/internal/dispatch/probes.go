package dispatch

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

// observe updates a host's health after a request, and reports whether a failure is excused.
func (d *Dispatcher) observe(h *host, t *Ticket, outcome Outcome, now time.Time) (excused bool) {
	if t.probe {
		h.health.probing--
	}
	switch {
	case outcome.Fault != NoFault:
		wasSampling, factors := h.health.needsSamples(), d.waitFactorsOf(h)
		h.health.noteFailure(t, outcome, factors, now)
		if !wasSampling && h.health.needsSamples() {
			d.requestSamples(h)
		}
		return h.health.excuses(t, factors)
	case outcome.Kind != hosts.Abandoned:
		if t.probe && h.health.awaitsFirstProbe() {
			h.pace.ForgetRefusals()
		}
		h.health.noteAnswer(t, outcome)
	}
	return false
}

func (d *Dispatcher) waitFactorsOf(h *host) waitFactors {
	return waitFactors{
		queued: h.backlog(), retries: d.Retries,
		isEssential: h.named && len(d.hosts)+d.idle.Len() <= fewHosts && d.Retries >= patientRetries,
		mayGrow:     d.Robots,
	}
}

// requestSamples asks the feeder for URLs from all over a host's queue, if much of it is not in memory.
func (d *Dispatcher) requestSamples(h *host) {
	if h.queued >= sampleProbes && !h.sampling {
		h.sampling = true
		d.feeding.samples = append(d.feeding.samples, h)
		signal(d.feedWake)
	}
}

// chooseSamples picks URLs at even distances through a host's queue. It marks those that are in memory, and returns
// where in the frontier the others are.
func (d *Dispatcher) chooseSamples(h *host) (wants []frontier.QueueRange) {
	if h.queued < sampleProbes {
		return nil
	}
	d.unschedule(h)
	inMemory := slices.Clone(h.head.elements)
	slices.SortFunc(inMemory, func(a, b *Ticket) int { return cmp.Compare(a.ID, b.ID) })
	for i := int64(1); i <= sampleProbes; i++ {
		place := h.backlog()*i/sampleProbes - 1
		if beyond := place - int64(len(inMemory)); beyond >= 0 {
			wants = append(wants, frontier.QueueRange{Host: h.name, Count: 1, Skip: beyond})
			continue
		}
		t := inMemory[place]
		h.head.remove(t)
		t.sample = true
		h.head.add(t)
	}
	return wants
}

// loadSamples chooses and takes the samples of each queue that requestSamples named.
func (d *Dispatcher) loadSamples(ctx context.Context) error {
	d.mu.Lock()
	sampled := d.feeding.samples
	d.feeding.samples = nil
	var wants []frontier.QueueRange
	for _, h := range sampled {
		wants = append(wants, d.chooseSamples(h)...)
	}
	d.mu.Unlock()
	if len(sampled) == 0 {
		return nil
	}
	tickets, err := d.take(ctx, wants)
	if err != nil {
		return err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.taken += len(tickets)
	for _, h := range sampled {
		d.unschedule(h)
	}
	for _, t := range tickets {
		t.sample = true
		d.hosts[t.Host].push(t)
	}
	for _, h := range sampled {
		h.sampling = false
		d.schedule(h, time.Now())
	}
	return nil
}

// chooseProbe returns the ticket to probe a host with: a sample, or else any of those that were tried least.
func (d *Dispatcher) chooseProbe(h *host, now time.Time) *Ticket {
	chosen, ties := h.head.first(), 0
	if chosen.sample {
		return chosen
	}
	for _, t := range h.head.elements {
		if kind, _ := d.kind(h, t, now); kind != Request || t.Fetch.Attempts > chosen.Fetch.Attempts {
			continue
		}
		if t.Fetch.Attempts < chosen.Fetch.Attempts {
			ties = 0
		}
		ties++
		if rand.N(ties) == 0 {
			chosen = t
		}
	}
	return chosen
}

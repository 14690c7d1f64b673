package hosts

const (
	// enoughSurprises show that slowing down does not help. One fewer will do if the runs between them are short.
	enoughSurprises = 3
	shortRun        = 12
	// The share of refusals that is then tolerated is shareMargin times what was seen, within these bounds.
	shareMargin        = 2
	minShare, maxShare = 0.25, 2.0 / 3
	// Slowing down is tried again when refusals exceed that share by maxExcess, or after maxTolerated of them.
	maxExcess    = 5
	maxTolerated = 256
)

// chance notices a host that refuses some requests at any pace, as one does that has a broken server behind its load
// balancer. A surprise is a refusal at a spacing that the host had shown it can keep up with.
type chance struct {
	surprises          int
	accepted, refusals int // in the runs that led to the surprises

	share     float64 // of requests that may be refused; 0 until refusals are tolerated
	excess    float64
	tolerated int
}

// surprise notes one that came after so many accepted requests, and reports whether there have been enough.
// If doubtful is set, that is twice as many.
func (c *chance) surprise(accepted int, doubtful bool) bool {
	c.surprises++
	c.refusals++
	c.accepted += min(accepted, 2*calmResponses)
	enough := enoughSurprises
	switch {
	case doubtful:
		enough *= 2
	case c.accepted < c.surprises*shortRun:
		enough--
	}
	if c.surprises < enough {
		return false
	}
	c.share = min(max(shareMargin*float64(c.refusals)/float64(c.refusals+c.accepted), minShare), maxShare)
	return true
}

// answered takes the nth response in a row. It forgets the surprises after a calm that chance would hardly allow.
func (c *chance) answered(n int) {
	if c.share > 0 {
		c.excess = max(c.excess-c.share, 0)
	} else if n > holdResponses+4*c.accepted/max(c.surprises, 1) {
		*c = chance{}
	}
}

// wasDisproved reports whether refusals became too frequent as soon as they were tolerated.
func (c *chance) wasDisproved() bool { return c.tolerated < 4*maxExcess }

// tolerate counts a refusal, and reports whether chance still explains it.
func (c *chance) tolerate() bool {
	c.excess += 1 - c.share
	c.tolerated++
	return c.excess <= maxExcess && c.tolerated < maxTolerated
}

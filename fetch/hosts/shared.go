package hosts

import "cmp"

// SharedLimit returns how many requests all of a cluster's workers together may have in flight to the host, when those
// are of the given class. It ignores refusals, to which each worker's own pace responds.
func (p *Pace) SharedLimit(class Class) int {
	learnt := min(p.window.limit, InitialLimit+p.mix.staticInRow[class])
	return cmp.Or(p.limits.Max, min(max(learnt, InitialLimit), p.ceiling()))
}

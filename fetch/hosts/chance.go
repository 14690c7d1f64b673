package hosts

import "time"

const (
	// settledAfter answers in a row show that the host takes the current pace.
	settledAfter = 32
	// enoughSurprises in a row show that slowing down does not help.
	enoughSurprises = 3
	// Such a host keeps its pace while it answers answersPerRefusal requests for each that
	// it refuses, and falls no more than mostArrears refusals behind that.
	answersPerRefusal = 4
	mostArrears       = 5
	// After mostExcuses refusals, slowing down is tried again.
	mostExcuses = 128
)

// chanceWatch notices a host that refuses some requests whatever their pace, as one does
// that has a broken server behind its balancer.
type chanceWatch struct {
	streak int // answers in a row

	// A surprise is a refusal at a spacing that the host had shown it can keep up with.
	surprises int
	accepted  int  // in the windows that they ended
	plain     bool // a limit that had only tightened would not explain the latest

	excuses int // left
	arrears int // in answers
}

// surprise notes one, and returns how many came before it.
func (w *chanceWatch) surprise(accepted int, plain bool) int {
	w.surprises, w.accepted, w.plain = w.surprises+1, w.accepted+min(accepted, 2*settledAfter), plain
	return w.surprises - 1
}

// answered forgets the surprises after a streak that chance would hardly have allowed.
func (w *chanceWatch) answered() {
	w.streak, w.arrears = w.streak+1, max(w.arrears-1, 0)
	if w.surprises > 0 && w.streak > settledAfter+4*w.accepted/w.surprises {
		w.surprises, w.accepted = 0, 0
	}
}

// troubled reports whether the surprises came so thick that the host must be spared anyway.
func (w *chanceWatch) troubled() bool { return w.accepted < (answersPerRefusal-1)*w.surprises }

// shown reports whether slowing down has been tried enough.
func (w *chanceWatch) shown() bool {
	return w.surprises >= enoughSurprises && (w.plain || w.troubled())
}

// tolerate begins to excuse refusals, and reports whether it has.
func (w *chanceWatch) tolerate() bool {
	troubled := w.troubled()
	if *w = (chanceWatch{}); !troubled {
		w.excuses = mostExcuses
	}
	return !troubled
}

// excuse reports whether a refusal is put down to chance. So is a lone one that names no
// wait, since a limit would soon refuse again at little cost, unless it met a new load.
func (w *chanceWatch) excuse(retryAfter time.Duration, untried bool) bool {
	lone := retryAfter <= 0 && w.streak >= settledAfter && !untried
	if w.streak = 0; w.excuses == 0 {
		return lone
	}
	const most = mostArrears * answersPerRefusal
	owed := w.arrears + answersPerRefusal
	w.excuses, w.arrears = w.excuses-1, min(owed, most)
	return owed <= most
}

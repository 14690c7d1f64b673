package markup

import "iter"

// Candidate is one entry of a srcset.
type Candidate[T string | []byte] struct {
	URL T
	// Start is the index of URL in the attribute.
	Start int
	// Descriptors is what follows the URL, such as " 2x".
	Descriptors T
}

// Srcset yields the candidates of a srcset as the HTML standard finds them: a URL runs
// to the next space, commas and all.
func Srcset[T string | []byte](attribute T) iter.Seq[Candidate[T]] {
	return func(yield func(Candidate[T]) bool) {
		for i := 0; i < len(attribute); {
			if In(Spaces, attribute[i]) || attribute[i] == ',' {
				i++
				continue
			}
			start := i
			for i < len(attribute) && !In(Spaces, attribute[i]) {
				i++
			}
			for attribute[i-1] == ',' { // these end a candidate that has no descriptors
				i--
			}
			end := i
			for bracketed := false; i < len(attribute) && (bracketed || attribute[i] != ','); i++ {
				bracketed = attribute[i] == '(' || bracketed && attribute[i] != ')'
			}
			if !yield(Candidate[T]{URL: attribute[start:end], Start: start, Descriptors: attribute[end:i]}) {
				return
			}
		}
	}
}

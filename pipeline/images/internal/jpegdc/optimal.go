package jpegdc

import (
	"cmp"
	"slices"
)

// optimalCode returns how many codes there are of each length from 1 to 16, and their symbols (T.81, annex K.2).
func optimalCode(counts []uint32) (lengthCounts [16]byte, symbols []byte) {
	for symbol, count := range counts {
		if count > 0 {
			symbols = append(symbols, byte(symbol))
		}
	}
	if len(symbols) == 0 {
		return lengthCounts, nil
	}
	slices.SortStableFunc(symbols, func(a, b byte) int { return cmp.Compare(counts[b], counts[a]) })
	weights := []int{0} // an unused symbol takes the code of all ones, which is not allowed
	for _, symbol := range slices.Backward(symbols) {
		weights = append(weights, int(counts[symbol]))
	}
	byLength := huffmanLengths(weights)
	longest := len(byLength) - 1
	for ; longest > len(lengthCounts) || byLength[longest] == 0; longest-- {
		for byLength[longest] > 0 { // two codes move up: one to their parent, and one to share a shorter code's place
			shorter := longest - 2
			for byLength[shorter] == 0 {
				shorter--
			}
			byLength[longest] -= 2
			byLength[longest-1]++
			byLength[shorter]--
			byLength[shorter+1] += 2
		}
	}
	byLength[longest]--
	for i := range longest {
		lengthCounts[i] = byte(byLength[i+1])
	}
	return lengthCounts, symbols
}

// huffmanLengths builds Huffman's tree for rising weights, and counts its leaves at each depth.
func huffmanLengths(weights []int) []int {
	leaves := len(weights)
	parents := make([]int, 2*leaves-1)
	leaf, inner := 0, leaves // the lightest of each kind that has no parent yet
	for len(weights) < len(parents) {
		sum := 0
		for range 2 {
			lightest := &inner
			if leaf < leaves && (inner == len(weights) || weights[leaf] <= weights[inner]) {
				lightest = &leaf
			}
			sum += weights[*lightest]
			parents[*lightest] = len(weights)
			*lightest++
		}
		weights = append(weights, sum)
	}
	depths, byDepth := make([]int, len(parents)), make([]int, leaves)
	for node := len(parents) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
		if node < leaves {
			byDepth[depths[node]]++
		}
	}
	return byDepth
}

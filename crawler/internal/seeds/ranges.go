package seeds

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// maxRangeURLs is the most URLs that the ranges in one seed may stand for.
const maxRangeURLs = 10_000_000

// numberRange is one {first..last..step}, with the text that follows it.
type numberRange struct {
	first, step, count int64
	width              int // the digits to pad to
	after              string
}

// ExpandRanges returns the texts that the ranges in text stand for, as a shell reads them: {1..40} counts, {01..40}
// pads with zeros, {0..200..20} steps and {9..1} counts down. Several ranges give every combination. Other braces
// stay as they are, so text without a range yields itself.
func ExpandRanges(text string) (iter.Seq[string], error) {
	start, ranges, err := parseRanges(text)
	if err != nil {
		return nil, err
	}
	return func(yield func(string) bool) { expand(start, ranges, yield) }, nil
}

func parseRanges(text string) (start string, ranges []numberRange, err error) {
	if !strings.Contains(text, "{") {
		return text, nil, nil
	}
	pattern := regexp.MustCompile(`\{(-?\d+)\.\.(-?\d+)(?:\.\.-?(\d+))?\}`)
	between := pattern.Split(text, -1)
	total := int64(1)
	for i, parts := range pattern.FindAllStringSubmatch(text, -1) {
		r, err := newRange(parts[1], parts[2], cmp.Or(parts[3], "1"))
		if err != nil {
			return "", nil, fmt.Errorf("the range %s: %w", parts[0], err)
		}
		if r.count > maxRangeURLs/total {
			return "", nil, fmt.Errorf("the range %s makes more than 10 million URLs, the limit for one seed", parts[0])
		}
		total *= r.count
		r.after = between[i+1]
		ranges = append(ranges, r)
	}
	return between[0], ranges, nil
}

func newRange(firstText, lastText, stepText string) (numberRange, error) {
	const bits = 62 // so that a difference cannot overflow
	first, firstErr := strconv.ParseInt(firstText, 10, bits)
	last, lastErr := strconv.ParseInt(lastText, 10, bits)
	step, stepErr := strconv.ParseInt(stepText, 10, bits)
	if errors.Join(firstErr, lastErr, stepErr) != nil {
		return numberRange{}, errors.New("a number is too large")
	}
	if step == 0 {
		return numberRange{}, errors.New("its step is 0")
	}
	if last < first {
		step = -step
	}
	r := numberRange{first: first, step: step, count: (last-first)/step + 1}
	if isPadded(firstText) || isPadded(lastText) {
		r.width = max(len(firstText), len(lastText))
	}
	return r, nil
}

func isPadded(number string) bool {
	digits := strings.TrimPrefix(number, "-")
	return len(digits) > 1 && digits[0] == '0'
}

func expand(start string, ranges []numberRange, yield func(string) bool) (more bool) {
	if len(ranges) == 0 {
		return yield(start)
	}
	r := ranges[0]
	for i := range r.count {
		if !expand(fmt.Sprintf("%s%0*d%s", start, r.width, r.first+i*r.step, r.after), ranges[1:], yield) {
			return false
		}
	}
	return true
}

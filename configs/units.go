package configs

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// none is how the absence of a limit is written.
const none = "none"

func meansNone(text string) bool {
	return strings.EqualFold(text, none) || strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "inf")
}

// Bytes is a number of bytes, written as 500, 200kB, 1.5GB or 64MiB. Zero is
// written none.
type Bytes int64

// String returns the shortest exact spelling.
func (b Bytes) String() string {
	if b == 0 {
		return none
	}
	for _, unit := range []struct {
		name string
		size Bytes
	}{{"TB", 1e12}, {"GB", 1e9}, {"GiB", 1 << 30}, {"MB", 1e6}, {"MiB", 1 << 20}, {"kB", 1e3}, {"KiB", 1 << 10}} {
		if b%unit.size == 0 {
			return fmt.Sprintf("%d%s", b/unit.size, unit.name)
		}
	}
	return strconv.FormatInt(int64(b), 10)
}

// MarshalText implements [encoding.TextMarshaler].
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. A rate may end in /s.
func (b *Bytes) UnmarshalText(text []byte) error {
	if meansNone(string(text)) {
		*b = 0
		return nil
	}
	// The parser drops commas, which would read 1,5MB as 15MB.
	n, err := humanize.ParseBytes(strings.TrimSuffix(string(text), "/s"))
	if err != nil || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size such as 200kB, 1.5GB, 64MiB or none", text)
	}
	*b = Bytes(n)
	return nil
}

// parseDuration reads 30s, 1h30m, "2 days" or none. A bare number is seconds,
// as in wget, curl and aria2.
func parseDuration(text string) (time.Duration, error) {
	if meansNone(text) {
		return 0, nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	bad := fmt.Errorf("%q is not a duration such as 500ms, 30s, 1h30m, 2d or none", text)
	term := regexp.MustCompile(`^(\d*\.?\d+) *([a-z]*) *`)
	var total float64
	for rest := strings.ToLower(text); ; {
		match := term.FindStringSubmatch(rest)
		if match == nil || match[2] == "" && match[0] != text {
			return 0, bad
		}
		n, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		unit := durationUnit(match[2])
		total += n * float64(unit)
		if unit == 0 || total >= math.MaxInt64 {
			return 0, bad
		}
		rest = rest[len(match[0]):]
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

func durationUnit(name string) time.Duration {
	switch name {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "", "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}

func formatDuration(d time.Duration) string {
	if d == 0 {
		return none
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

// Depth is a number of links from a seed, or [Unlimited].
type Depth int

// Unlimited is the depth of a crawl that follows links until none is left.
const Unlimited Depth = -1

// Allows reports whether a page this many links from a seed is within d.
func (d Depth) Allows(depth int) bool { return d == Unlimited || depth <= int(d) }

// String returns the number, or unlimited.
func (d Depth) String() string {
	if d == Unlimited {
		return "unlimited"
	}
	return strconv.Itoa(int(d))
}

// MarshalText implements [encoding.TextMarshaler].
func (d Depth) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Depth) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "unlimited") || strings.EqualFold(string(text), "inf") {
		*d = Unlimited
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not a depth such as 0, 3 or unlimited", text)
	}
	*d = Depth(n)
	return nil
}

// Tolerance is how many failures are acceptable: Percent of the URLs if that
// is above zero, else Count.
type Tolerance struct {
	Count   int64
	Percent float64
}

// Exceeded reports whether failed URLs out of total are too many.
func (t Tolerance) Exceeded(failed, total int64) bool {
	if t.Percent > 0 {
		return float64(failed)*100 > t.Percent*float64(total)
	}
	return failed > t.Count
}

// String returns N or N%.
func (t Tolerance) String() string {
	if t.Percent > 0 {
		return strconv.FormatFloat(t.Percent, 'f', -1, 64) + "%"
	}
	return strconv.FormatInt(t.Count, 10)
}

// MarshalText implements [encoding.TextMarshaler].
func (t Tolerance) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads N or N%.
func (t *Tolerance) UnmarshalText(text []byte) error {
	if number, ok := strings.CutSuffix(string(text), "%"); ok {
		if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && percent >= 0 && percent <= 100 {
			*t = Tolerance{Percent: percent}
			return nil
		}
	} else if count, err := strconv.ParseInt(number, 10, 64); err == nil && count >= 0 {
		*t = Tolerance{Count: count}
		return nil
	}
	return fmt.Errorf("%q is not a count or a percentage, such as 10 or 2.5%%", text)
}

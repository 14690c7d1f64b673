package images

import (
	"context"
	"math"
)

// search looks for the highest setting, a quality or a number of colours, whose file is within limit. If there is
// none it gives the file of the lowest.
type search struct {
	encode          func(setting int) ([]byte, error)
	lowest, highest int
	limit           int
}

// bisect finds exactly that setting, in up to eight attempts.
func (s search) bisect(ctx context.Context) ([]byte, error) {
	var best []byte
	for from, to := s.lowest, s.highest; from <= to; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		setting := (from + to) / 2
		data, err := s.encode(setting)
		if err != nil {
			return nil, err
		}
		if len(data) <= s.limit || setting == s.lowest {
			best, from = data, setting+1
		} else {
			to = setting - 1
		}
	}
	return best, nil
}

// estimate is for an animation, where each attempt is slow. It settles for a file near the limit, which mostly takes
// two attempts. heaviest is the size at the highest setting. It takes sizes to grow evenly with the setting raised to
// the given power.
func (s search) estimate(heaviest int, power float64) ([]byte, error) {
	best, err := s.encode(s.lowest)
	if err != nil {
		return nil, err
	}
	const aim, nearEnough = 0.95, 0.8 // as shares of the limit
	limit, fits, tooHeavy := float64(s.limit), s.lowest, s.highest
	for len(best) <= s.limit && tooHeavy-fits > 1 && (fits == s.lowest || float64(len(best)) < nearEnough*limit) {
		share := (aim*limit - float64(len(best))) / float64(heaviest-len(best))
		from, to := math.Pow(float64(fits), power), math.Pow(float64(tooHeavy), power)
		guess := math.Pow(from+min(max(share, 0.1), 0.9)*(to-from), 1/power)
		setting := min(max(int(guess), fits+1), tooHeavy-1)
		data, err := s.encode(setting)
		if err != nil {
			return nil, err
		}
		if len(data) <= s.limit {
			best, fits = data, setting
		} else {
			heaviest, tooHeavy = len(data), setting
		}
	}
	return best, nil
}

package state

import (
	"time"

	"github.com/rs/zerolog"

	"example.com/crawl/storage/s3"
)

// LogRetries makes an output in a bucket say, twice a minute, why it keeps the job waiting.
func (s *State) LogRetries(log zerolog.Logger) {
	sampled := log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 30 * time.Second})
	onRetry := func(err error) { sampled.Warn().Err(err).Msg("waiting for the bucket") }
	switch store := s.Output.Store.(type) {
	case *s3.Store:
		store.OnRetry = onRetry
	case *splitStore:
		store.OnRetry = onRetry
	}
}

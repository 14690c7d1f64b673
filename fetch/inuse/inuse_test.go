package inuse

import (
	"errors"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetry(t *testing.T) {
	errHeld := errors.New("held")
	for _, c := range []struct {
		heldFor    time.Duration
		then, want error
	}{
		{0, fs.ErrNotExist, fs.ErrNotExist},
		{5 * time.Second, nil, nil},
		{time.Hour, nil, errHeld},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := retry(func() error {
				if time.Since(start) < c.heldFor {
					return errHeld
				}
				return c.then
			}, func(err error) bool { return errors.Is(err, errHeld) })
			if took := time.Since(start); !errors.Is(err, c.want) || took > min(c.heldFor, maxWait)+maxPause {
				t.Errorf("held for %s: got %v after %s", c.heldFor, err, took)
			}
		})
	}
}

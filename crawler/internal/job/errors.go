package job

import (
	"errors"
	"fmt"
	"syscall"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/fetching"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/frontier"
)

// Explain adds to an error that stopped a job what the user can do about it.
func Explain(err error, p *configs.Profile) error {
	if input, ok := errors.AsType[*seeding.InputError](err); ok {
		return &cause.UsageError{Err: input.Err}
	}
	switch {
	case errors.Is(err, fetch.ErrDiskFull), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("no room left in %s; no URL was failed for it, "+
			"and running the job again continues it once there is room (%w)", p.Output, err)
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, fetch.ErrTooManyFiles):
		return fmt.Errorf("too many open files; no URL was failed for it: "+
			"raise ulimit -n and run the job again (%w)", err)
	case errors.Is(err, frontier.ErrDamaged):
		return fmt.Errorf("%w; no output was touched: restore the state (its folder .crawl, or its database) "+
			"from a backup, or start again with another `output`", err)
	}
	return err
}

// LeavesStateSound reports whether a run that ended in err can still write its manifest.
func LeavesStateSound(err error) bool {
	_, input := errors.AsType[*seeding.InputError](err)
	// A stop at limits.min_free_disk leaves room for the manifest, unlike a disk that is really full.
	atDiskLimit := errors.Is(err, fetch.ErrDiskFull) && !errors.Is(err, syscall.ENOSPC)
	return input || atDiskLimit || errors.Is(err, fetching.ErrOutage)
}

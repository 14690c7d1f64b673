package spool

import (
	"errors"
	"fmt"
)

const (
	// DefaultFloor is the floor of free space that shrinks with the disk, to a twentieth of it at most.
	DefaultFloor = 256_000_000
	// mostUnchecked is the most bytes received between looks at the free space.
	mostUnchecked = 8 << 20
	// blockSize is what a file costs on disk beyond its bytes, at worst.
	blockSize = 4 << 10
)

// ErrFull reports a disk that is full, or down to the space that must stay free.
var ErrFull = errors.New("the disk is full")

// Admit counts one more file against the floor of free space, and fails once the disk is down to it.
func (d *Dir) Admit() error { return d.spend(blockSize) }

// Count notes a body that arrived in memory, and will take its room on disk later.
func (d *Dir) Count(size int64) { d.credit.Add(-size) }

// spend fails once the disk is down to its floor. It asks the system only when the bytes counted since the last
// time could have made a difference.
func (d *Dir) spend(size int64) error {
	if d.minFree <= 0 || d.credit.Add(-size) > 0 {
		return nil
	}
	free, total, err := diskSpace(d.path)
	if err != nil || total == 0 { // some network file systems do not tell
		return err
	}
	floor := uint64(d.minFree)
	if floor == DefaultFloor {
		floor = min(floor, total/20)
	}
	if free < floor {
		return fmt.Errorf("%w: %.1f MB is free, and limits.min_free_disk keeps %.1f MB", ErrFull, float64(free)/1e6,
			float64(floor)/1e6)
	}
	d.credit.Store(int64(min(floor/8, mostUnchecked)))
	return nil
}

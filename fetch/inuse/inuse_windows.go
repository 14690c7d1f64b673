package inuse

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isInUse includes "access denied", which is what replacing an open file gives.
func isInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

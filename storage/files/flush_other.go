//go:build !linux && !darwin

package files

import "os"

func flushFile(file *os.File) error { return file.Sync() }

// flushDrive has nothing to do, since flushFile reaches through the drive's cache on these systems.
func flushDrive(string) error { return nil }

//go:build !linux && !darwin && !windows

package frontier

// isOnNetwork cannot tell on this system, so it gives the answer that is safe everywhere.
func isOnNetwork(string) bool { return true }

package frontier

import "golang.org/x/sys/unix"

// isOnNetwork reports whether a folder is on another machine.
func isOnNetwork(folder string) bool {
	var info unix.Statfs_t
	err := unix.Statfs(folder, &info)
	return err == nil && info.Flags&unix.MNT_LOCAL == 0
}

package frontier

import "golang.org/x/sys/unix"

// isOnNetwork reports whether a folder may be on another machine.
func isOnNetwork(folder string) bool {
	const lustre, gpfs, virtualBox = 0x0bd00bd0, 0x47504653, 0x786f4256
	var info unix.Statfs_t
	if err := unix.Statfs(folder, &info); err != nil {
		return false // opening the database will say what is wrong
	}
	switch uint32(info.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.V9FS_MAGIC,
		unix.CEPH_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.AFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, lustre, gpfs, virtualBox:
		return true
	}
	return false
}

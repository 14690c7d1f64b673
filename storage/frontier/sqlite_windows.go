package frontier

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// isOnNetwork reports whether a folder is on another machine, by a mapped drive or a UNC path.
func isOnNetwork(folder string) bool {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return false // opening the database will say what is wrong
	}
	root, err := windows.UTF16PtrFromString(filepath.VolumeName(absolute) + `\`)
	return err == nil && windows.GetDriveType(root) == windows.DRIVE_REMOTE
}

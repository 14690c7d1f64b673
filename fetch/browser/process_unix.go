//go:build unix

package browser

import (
	"os/exec"
	"syscall"
)

// useOwnProcessGroup keeps Ctrl-C from the browser, so that the pages in progress can finish, and makes the end of
// cmd's context kill all the browser's processes. The program that cmd names is often only a script that starts them.
func useOwnProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// killChild kills one of the browser's processes. A browser in a container, such as a Flatpak, reports ids that mean
// something else out here, so a process outside the browser's group is left alone.
func (p *process) killChild(pid int) {
	group, err := syscall.Getpgid(pid)
	if err == nil && group == p.session.Process().Pid {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended by itself
	}
}

package browser

import (
	"os/exec"
	"syscall"
)

// useOwnProcessGroup keeps Ctrl-C from the browser, so that the pages in progress can finish. chromedp has set
// cmd.SysProcAttr already, to pass on the pipes.
func useOwnProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr.CreationFlags |= syscall.CREATE_NEW_PROCESS_GROUP
}

// killChild is never called on Windows, where only the script heap is bounded.
func (p *process) killChild(int) {}

package browser

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
)

const (
	// maxScriptHeap bounds the objects of one tab's scripts.
	maxScriptHeap = 768 << 20
	// maxTabMemory bounds all of a tab's memory, on Linux. Buffers and elements are not on the script heap.
	maxTabMemory = 1536 << 20

	memoryCheckInterval = 500 * time.Millisecond
)

// watchMemory kills the process of any tab that grows beyond limit, which fails that tab's page alone. It
// returns when the browser has ended.
func (p *process) watchMemory(limit int64) {
	if runtime.GOOS != "linux" {
		return
	}
	ticker := time.NewTicker(memoryCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-ticker.C:
		}
		info, err := cdp.Call(p.ctx, p.session, systeminfo.GetProcessInfo, cdp.Empty{})
		if err != nil {
			continue
		}
		for _, child := range info.ProcessInfo {
			if child.Type == "renderer" && residentBytes(int(child.ID)) > limit {
				p.killChild(int(child.ID))
			}
		}
	}
}

// residentBytes returns 0 for a process that has ended.
func residentBytes(pid int) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var total, resident int64
	if _, err := fmt.Sscan(string(text), &total, &resident); err != nil {
		return 0
	}
	return resident * int64(os.Getpagesize())
}

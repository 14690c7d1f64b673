package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// treeUsage measures a side that starts a browser. The kernel's figures for one process leave out the children that
// it does not wait for, and give only the largest child's memory.
type treeUsage struct {
	// servers holds the processes that were running before the side started.
	servers map[int]time.Duration
	cpu     map[int]time.Duration
	peak    int64
}

// watchTree samples the processes that this program starts from now on. stop ends that, and puts their CPU time and
// their peak memory in m. Memory that they share counts once.
func watchTree() (stop func(m *measure)) {
	const interval, samplesPerMemorySample = 100 * time.Millisecond, 5
	usage := &treeUsage{servers: descendants(os.Getpid()), cpu: map[int]time.Duration{}}
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for n := 0; ; n++ {
			select {
			case <-done:
				return
			case <-time.After(interval):
				usage.sample(n%samplesPerMemorySample == 0)
			}
		}
	}()
	return func(m *measure) {
		close(done)
		<-ended
		m.cpu, m.memory = 0, usage.peak
		for _, cpu := range usage.cpu {
			m.cpu += cpu
		}
	}
}

func (u *treeUsage) sample(withMemory bool) {
	var memory int64
	for pid, cpu := range descendants(os.Getpid()) {
		if _, isServer := u.servers[pid]; isServer {
			continue
		}
		u.cpu[pid] = cpu
		if withMemory {
			memory += proportionalMemory(pid)
		}
	}
	u.peak = max(u.peak, memory)
}

// killTree ends a process and all below it.
func killTree(root *os.Process) error {
	for pid := range descendants(root.Pid) {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill() // it may have ended with its parent
		}
	}
	return root.Kill()
}

// descendants returns the CPU time of each process below root.
func descendants(root int) map[int]time.Duration {
	const tick = 10 * time.Millisecond
	parents, cpu := map[int]int{}, map[int]time.Duration{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 13 {
			continue // the process has ended
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		parents[pid], _ = strconv.Atoi(fields[1])
		user, _ := strconv.Atoi(fields[11])
		system, _ := strconv.Atoi(fields[12])
		cpu[pid] = time.Duration(user+system) * tick
	}
	for pid, ancestor := range parents {
		for ancestor != 0 && ancestor != root {
			ancestor = parents[ancestor]
		}
		if ancestor == 0 {
			delete(cpu, pid)
		}
	}
	return cpu
}

// proportionalMemory returns 0 for a process that has ended.
func proportionalMemory(pid int) int64 {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}

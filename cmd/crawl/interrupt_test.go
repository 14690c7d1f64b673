package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// interrupt SIGNALS CODE ARGS... runs crawl until it asks for held.txt, sends
// it each of the comma-separated signals (INT, TERM) and checks its exit code.
// After a single signal, the site answers.
func interrupt(ts *testscript.TestScript, _ bool, args []string) {
	site := ts.Value(siteKey{}).(*scriptSite)
	cmd := exec.Command("crawl", args[2:]...)
	cmd.Dir, cmd.Stdout = ts.MkAbs("."), ts.Stdout()
	cmd.Env = []string{"GORACE=" + ts.Getenv("GORACE"), "GOCOVERDIR=" + ts.Getenv("GOCOVERDIR")}
	stderr, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())

	acknowledged, ended := make(chan struct{}, 2), make(chan struct{})
	logs := ts.Stderr()
	go func() {
		defer close(ended)
		for lines := bufio.NewScanner(io.TeeReader(stderr, logs)); lines.Scan(); {
			if strings.Contains(lines.Text(), "stops at once") || strings.Contains(lines.Text(), "Stopping at once") {
				acknowledged <- struct{}{}
			}
		}
	}()
	await := func(event chan struct{}) {
		select {
		case <-event:
		case <-ended:
		}
	}

	await(site.held)
	signals := strings.Split(args[0], ",")
	for _, name := range signals {
		ts.Check(cmd.Process.Signal(map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM}[name]))
		await(acknowledged)
	}
	if len(signals) > 1 {
		<-ended
	}
	close(site.released)
	<-ended
	checkExit(ts, cmd.Wait(), args[1])
}

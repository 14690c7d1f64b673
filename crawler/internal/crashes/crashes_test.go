package crashes

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// The faults of Go code. Those of a system codec are tested through the command.
func TestCrashIsLaidToItsOwnImage(t *testing.T) {
	guilty, bystander := strings.Repeat("a", 64), strings.Repeat("b", 64)
	if dir := os.Getenv("CRASH_DIR"); dir != "" {
		crash(t, dir, guilty, bystander)
	}
	for fault, blamed := range map[string]bool{"fatal error": true, "panic in a child": true, "panic elsewhere": false} {
		dir := t.TempDir()
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CRASH_DIR="+dir, "CRASH_FAULT="+fault, "GOTRACEBACK=all")
		output, _ := child.CombinedOutput()
		if !strings.Contains(string(output), bystander) {
			t.Fatalf("%s: no crash report that shows the other image:\n%s", fault, output)
		}
		for range 2 { // the verdict outlasts the run that finds the report
			g, err := Open(dir)
			if err != nil {
				t.Fatal(err)
			}
			if got, other := g.Report(t.Context(), guilty), g.Report(t.Context(), bystander); (got != "") != blamed ||
				other != "" {
				t.Errorf("%s: the reports are %q and %q", fault, got, other)
			}
			if err := g.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}

func crash(t *testing.T, dir, guilty, bystander string) {
	g, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	busy, fault := make(chan struct{}), os.Getenv("CRASH_FAULT")
	go g.Do(t.Context(), bystander, func(context.Context) {
		close(busy)
		select {}
	})
	<-busy
	g.Do(t.Context(), guilty, func(context.Context) {
		switch fault {
		case "fatal error":
			new(sync.Mutex).Unlock()
		case "panic in a child":
			go panic(fault)
			select {}
		}
	})
	panic(fault)
}

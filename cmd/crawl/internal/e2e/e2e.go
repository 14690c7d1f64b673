// Package e2e runs the built command for the tests in the folders below it, one for
// each kind of job.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// binaryVariable tells tests where [Main] put the command. If it is set beforehand,
// that binary is used and none is built.
const binaryVariable = "CRAWL_TEST_BINARY"

// Main builds the command and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	if os.Getenv(binaryVariable) != "" {
		os.Exit(m.Run())
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "crawl-e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "crawl")
	build := exec.Command("go", "build", "-o", binary, "example.com/crawl/cmd/crawl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building the command: %w\n%s", err, output)
	}
	if err := os.Setenv(binaryVariable, binary); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Binary returns the path of the command.
func Binary() string { return os.Getenv(binaryVariable) }

// Dir is a working directory in which to run the command. Its jobs go to crawl-out.
type Dir struct {
	t    testing.TB
	Path string
	// Env holds further variables, as NAME=value.
	Env []string
}

// NewDir returns an empty directory that is removed when the test ends.
func NewDir(t testing.TB) *Dir { return &Dir{t: t, Path: t.TempDir()} }

// Process is the command, running or ended.
type Process struct {
	t   testing.TB
	Cmd *exec.Cmd
	// Stdout, Stderr and Code are set by Wait. Code is -1 after a signal.
	Stdout, Stderr string
	Code           int

	stdout, stderr bytes.Buffer
}

// Command prepares the command without starting it. It inherits no proxy, and is killed when the test ends.
func (d *Dir) Command(args ...string) *Process {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Process{t: d.t, Cmd: exec.CommandContext(ctx, Binary(), args...)}
	d.t.Cleanup(func() {
		cancel()
		if p.Cmd.Process != nil && p.Cmd.ProcessState == nil {
			p.Wait()
		}
	})
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	p.Cmd.Dir, p.Cmd.Env, p.Cmd.Stdout, p.Cmd.Stderr = d.Path, slices.Concat(inherited, d.Env), &p.stdout, &p.stderr
	return p
}

// Start starts the command.
func (d *Dir) Start(args ...string) *Process {
	d.t.Helper()
	return d.Command(args...).Start()
}

// Run runs the command to its end, and fails the test unless it exits with code.
func (d *Dir) Run(code int, args ...string) *Process {
	d.t.Helper()
	return d.Start(args...).Expect(code)
}

// Start starts a prepared command.
func (p *Process) Start() *Process {
	p.t.Helper()
	if err := p.Cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// Wait waits for the command to end.
func (p *Process) Wait() *Process {
	p.t.Helper()
	err := p.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, context.Canceled) {
		p.t.Error(err)
	}
	p.Stdout, p.Stderr, p.Code = p.stdout.String(), p.stderr.String(), p.Cmd.ProcessState.ExitCode()
	return p
}

// Expect waits, and fails the test unless the command exits with code.
func (p *Process) Expect(code int) *Process {
	p.t.Helper()
	p.Wait()
	if p.Code != code {
		p.t.Fatalf("crawl %s: exit code %d, want %d\n%s%s", strings.Join(p.Cmd.Args[1:], " "), p.Code, code, p.Stderr,
			p.Stdout)
	}
	return p
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() *Process {
	p.t.Helper()
	_ = p.Cmd.Process.Kill() // it may have ended by itself, which Code then shows
	return p.Wait()
}

// Says fails the test unless the ended command printed each text, on either stream.
func (p *Process) Says(texts ...string) *Process {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.Stdout+p.Stderr, text) {
			p.t.Errorf("the output lacks %q:\n%s%s", text, p.Stderr, p.Stdout)
		}
	}
	return p
}

// Package postgrestest runs a throwaway PostgreSQL server on loopback, for tests and benchmarks. It is not for
// import by other modules.
package postgrestest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

var errNotInstalled = errors.New("PostgreSQL is not installed; make test installs it")

// Server is a PostgreSQL server with one empty database.
type Server struct {
	// Address is its host and port.
	Address string

	bin, dir string
	port     Port // stays reserved while the server is stopped
	process  *exec.Cmd
	exited   chan error
	schemas  atomic.Int64
}

// New starts a server that lasts as long as the test. It skips the test where PostgreSQL is not installed.
func New(t testing.TB) *Server {
	t.Helper()
	s := LaunchOrSkip(t)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// LaunchOrSkip is New for a server that the caller closes.
func LaunchOrSkip(t testing.TB) *Server {
	t.Helper()
	s, err := Launch()
	if errors.Is(err, errNotInstalled) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Launch starts a server, which the caller must close.
func Launch() (s *Server, err error) {
	s = &Server{bin: findPrograms()}
	if s.bin == "" {
		return nil, errNotInstalled
	}
	s.dir, err = os.MkdirTemp("", "crawl-postgres-") // a test's own folder is closed to other users
	if err != nil {
		return nil, err
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) create() error {
	initdb, err := s.command("initdb", "-U", "crawl", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	s.port, err = ReservePort()
	if err != nil {
		return err
	}
	s.Address = s.port.Address
	return s.Start()
}

// Close stops the server and deletes its data.
func (s *Server) Close() error {
	s.Stop()
	s.port.Release()
	return os.RemoveAll(s.dir)
}

func findPrograms() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	brewed, _ := filepath.Glob("/opt/homebrew/opt/postgresql*/bin/initdb")
	found = append(found, brewed...)
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	return ""
}

func (s *Server) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "-D", s.dir)...)
	cmd.Dir = s.dir
	return cmd, dropRoot(cmd)
}

// URL returns the address of a schema that no earlier call has named.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://crawl@%s/postgres?sslmode=disable&search_path=job%d", s.Address, s.schemas.Add(1))
}

// Start starts a stopped server again, and returns when it answers.
func (s *Server) Start() error {
	host, port, _ := net.SplitHostPort(s.Address)
	process, err := s.command("postgres", "-h", host, "-p", port, "-k", "", "-F",
		"-c", "max_connections=500", "-c", "shared_buffers=32MB")
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- process.Wait() }()
	for {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		conn, err := pgx.Connect(ctx, s.URL())
		cancel()
		if err == nil {
			s.process, s.exited = process, exited
			return conn.Close(context.Background())
		}
		select {
		case exit := <-exited:
			return fmt.Errorf("postgres did not start: %w", errors.Join(exit, err))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop ends the server as a crash would: every connection is cut, and the next start recovers from the log.
// It returns the processor time that the server has used since it started.
func (s *Server) Stop() time.Duration {
	if s.process == nil {
		return 0
	}
	if s.process.Process.Signal(syscall.SIGQUIT) != nil {
		_ = s.process.Process.Kill() // it has ended, or this system has no signals
	}
	<-s.exited //nolint:errcheck // a server that is made to crash exits with an error
	ended := s.process.ProcessState
	s.process = nil
	return ended.UserTime() + ended.SystemTime()
}

package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"example.com/crawl/fetch/retry"
)

const (
	// folder can be entered only by its owner, so nobody else can ever reach the socket in it.
	folder = "control"
	socket = "socket"
	// longestPath is what every system takes as a socket's address.
	longestPath = 100

	maxRequest  = 1 << 20
	readTimeout = 10 * time.Second
)

// ErrNobody reports that no process listens.
var ErrNobody = errors.New("nobody listens")

// Serve answers each request, one JSON value to a connection, on a socket in stateDir that
// only the job's owner can reach, until stop is called.
// The caller must hold the lock of stateDir. stop ends the context of the handlers and waits for them.
func Serve[Request, Reply any](
	ctx context.Context, stateDir string, handle func(context.Context, Request) Reply,
) (stop func(), err error) {
	dir := filepath.Join(stateDir, folder)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	err = withAddress(dir, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		if err == nil {
			listener.SetUnlinkOnClose(false) // by then the address may lead elsewhere
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}

	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil { // the process may have too many open files for a while
				_ = retry.Sleep(ctx, 100*time.Millisecond)
				continue
			}
			group.Go(func() { answer(ctx, conn, handle) })
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		group.Wait()
		_ = os.RemoveAll(dir) // or else the next run does
	}, nil
}

// answer drops a connection that fails, which its caller sees.
func answer[Request, Reply any](ctx context.Context, conn net.Conn, handle func(context.Context, Request) Reply) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(readTimeout))
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })()
	var request Request
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request) == nil {
		_ = json.NewEncoder(conn).Encode(handle(ctx, request))
	}
}

// Call sends a request to the process that serves stateDir. Its error is [ErrNobody] if
// there is none, or if it leaves before it answers.
func Call[Reply, Request any](ctx context.Context, stateDir string, request Request) (reply Reply, err error) {
	var conn net.Conn
	err = withAddress(filepath.Join(stateDir, folder), func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	if errors.Is(err, fs.ErrPermission) {
		return reply, fmt.Errorf("only the user who runs a job may use its socket: %w", fs.ErrPermission)
	}
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		err = json.NewEncoder(conn).Encode(request)
		if err == nil {
			err = json.NewDecoder(conn).Decode(&reply)
		}
	}
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	}
	return reply, ErrNobody
}

// withAddress calls use with a path to dir's socket that is short enough for an address.
func withAddress(dir string, use func(address string) error) error {
	// A leading @ would name an abstract socket, which has no owner.
	if path := filepath.Join(dir, socket); len(path) <= longestPath && path[0] != '@' {
		return use(path)
	}
	if runtime.GOOS == "linux" {
		open, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer open.Close()
		return use(fmt.Sprintf("/proc/self/fd/%d/%s", open.Fd(), socket))
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	temporary, err := os.MkdirTemp("", "crawl")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	link := filepath.Join(temporary, "job")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(filepath.Join(link, socket))
}

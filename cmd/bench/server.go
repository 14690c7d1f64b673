package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// serve starts nginx on a free loopback port for each transport.
func (l *lab) serve(ctx context.Context) error {
	for t, options := range map[transport]string{plain: "", tls1: "ssl", tls2: "ssl http2"} {
		port, err := freePort()
		if err != nil {
			return err
		}
		l.origins[t] = fmt.Sprintf("%s://127.0.0.1:%d", t.scheme(), port)
		listen := fmt.Appendf(nil, "listen 127.0.0.1:%d %s;\n", port, options)
		if err := os.WriteFile(filepath.Join(l.work, "listen-"+t.String()+".conf"), listen, 0o644); err != nil {
			return err
		}
	}
	err := errors.Join(emptyFolder(filepath.Join(l.work, "www")), writeCertificate(l.work))
	if err != nil {
		return err
	}
	errorLog := filepath.Join(l.work, "error.log")
	l.stopServer, err = background(exec.Command("/usr/sbin/nginx", "-p", l.work, "-c", "nginx.conf", "-e", errorLog))
	if err != nil {
		return err
	}
	if err := poll(ctx, 10*time.Second, func() bool { return l.ping(ctx) == nil }); err != nil {
		logged, _ := os.ReadFile(errorLog)
		return fmt.Errorf("nginx did not start: %w\n%s", err, logged)
	}
	return nil
}

// ping returns once nginx has answered a request, and so all that came before it.
func (l *lab) ping(ctx context.Context) error {
	_, err := get(ctx, l.origins[plain]+"/ping")
	return err
}

// publish serves dir under a name and returns its URL, which ends in a slash.
func (l *lab) publish(name, dir string) (string, error) {
	err := os.Symlink(dir, filepath.Join(l.work, "www", name))
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return l.origins[l.transport] + "/" + name + "/", err
}

// background starts a program. stop kills it and waits for its end.
func background(cmd *exec.Cmd) (stop func(), err error) {
	if err := cmd.Start(); err != nil {
		return func() {}, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// poll waits until ready reports true.
func poll(ctx context.Context, patience time.Duration, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// get returns the body of any answer, whatever its status.
func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

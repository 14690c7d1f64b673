package s3

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"
)

// settings says how a store connects, and how long it waits for a server in trouble.
type settings struct {
	dialTCP func(ctx context.Context, network, address string) (net.Conn, error)
	// quickTries is how often the client sends one request, less than a second apart. This saves a large upload from
	// starting over for one bad part.
	quickTries int
	// firstPause is the wait before a whole operation is tried again. It doubles, up to 32 times as long.
	firstPause time.Duration
	// retryFor is how long an operation may keep failing.
	retryFor time.Duration
	// stallTimeout is how long a connection may move no byte.
	stallTimeout time.Duration
}

func defaultSettings() settings {
	return settings{
		dialTCP:    (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		quickTries: 4, firstPause: time.Second, retryFor: 10 * time.Minute, stallTimeout: time.Minute,
	}
}

// retry runs an operation until it succeeds, fails in a way that waiting cannot mend, or has failed for too long.
func (s *Store) retry(ctx context.Context, verb, name string, operation func() error) error {
	var firstFailure time.Time
	for pause := s.firstPause; ; pause = min(2*pause, 32*s.firstPause) {
		err := operation()
		if !isTemporary(err) || ctx.Err() != nil {
			return s.describe(verb, name, err)
		}
		err = s.describe(verb, name, err)
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		if time.Since(firstFailure) >= s.retryFor {
			return err
		}
		if s.OnRetry != nil {
			s.OnRetry(err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isTemporary reports whether err comes from an overloaded server or a broken connection.
func isTemporary(err error) bool {
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch answer.StatusCode {
		case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		}
		return answer.Code == "RequestTimeout" // which Amazon sends with status 400
	}
	_, isRequest := errors.AsType[*url.Error](err)
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isRequest || isNetwork || errors.Is(err, io.ErrUnexpectedEOF)
}

func (s *Store) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.dialTCP(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{conn, s.stallTimeout}, nil
}

// watchedConn fails once nothing has been sent or received for a time. Each call moves both deadlines, so that the
// wait for an answer does not run out during a long upload.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

package main

import (
	"context"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/crawl/fetch/hosts/hoststest"
)

// modelServer plays a model on a loopback port, over the lab's transport.
type modelServer struct {
	lab      *lab
	lifetime int // as in [web]
	outage   time.Duration

	mu      sync.Mutex
	address string
	server  *http.Server
	host    *hoststest.Host
	began   time.Time // with the first request
	sent    contents
	dead    bool
	closed  bool
}

func (s *modelServer) listen(address string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	t := s.lab.transport
	server := &http.Server{Handler: s, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(t != tls2)
	server.Protocols.SetHTTP2(t == tls2)
	s.address, s.server, s.dead = listener.Addr().String(), server, false
	if t == plain {
		go server.Serve(listener) //nolint:errcheck // if it fails, the job's check does
	} else {
		certificate, key := filepath.Join(s.lab.work, certificateFile), filepath.Join(s.lab.work, keyFile)
		go server.ServeTLS(listener, certificate, key) //nolint:errcheck // the same
	}
	return nil
}

// ServeHTTP serves any path as a file that repeats it.
func (s *modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := strings.Repeat(r.URL.Path, 400)
	reply, alive := s.ask(body)
	switch {
	case !alive:
		panic(http.ErrAbortHandler)
	case reply.Refused:
		if reply.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(reply.RetryAfter.Seconds())))
		}
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		time.Sleep(reply.Latency)
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = io.WriteString(w, body)
	}
}

func (s *modelServer) ask(body string) (reply hoststest.Reply, alive bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dead {
		return reply, false
	}
	if s.began.IsZero() {
		s.began = time.Now()
	}
	reply = s.host.Ask(time.Since(s.began))
	if !reply.Refused {
		s.sent[fingerprintText(body)] = 1
		if s.host.Answered == s.lifetime {
			s.dead = true
			go s.die(s.server, s.address)
		}
	}
	return reply, true
}

// die closes the port at once, and each connection when its answers have been sent.
func (s *modelServer) die(server *http.Server, address string) {
	if s.outage > 0 {
		time.AfterFunc(s.outage, func() {
			if err := s.listen(address); err != nil {
				log.Print("a model host could not come back: ", err)
			}
		})
	}
	_ = server.Shutdown(context.Background())
}

// account adds the files that were sent to all, and returns the host's counts.
func (s *modelServer) account(all contents) hoststest.Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(all, s.sent)
	return s.host.Counts
}

func (s *modelServer) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	_ = s.server.Close()
}

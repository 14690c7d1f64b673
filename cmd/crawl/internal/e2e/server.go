package e2e

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Routes maps a request's target, or else its path, to its handler. The key "*" takes the rest.
type Routes map[string]http.HandlerFunc

// Hit is a request that a [Server] got.
type Hit struct {
	Target string
	Header http.Header
	At     time.Time
}

// Server is a site on loopback that records its requests. Tests may edit it between runs.
type Server struct {
	*httptest.Server
	// Folder is where the site's files are in the output, with a final slash.
	Folder string

	mu     sync.Mutex
	routes Routes
	hits   []Hit
	asked  int      // how many targets Asked has returned
	sent   []string // since Sent was last called
}

// NewServer serves routes until the test ends.
func NewServer(t testing.TB, routes Routes) *Server {
	s := NewUnstartedServer(t, routes)
	s.Start()
	return s
}

// NewUnstartedServer is NewServer for a caller that goes on to call Start or StartTLS.
func NewUnstartedServer(t testing.TB, routes Routes) *Server {
	s := &Server{routes: Routes{}}
	maps.Copy(s.routes, routes)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.receive(r)(w, r)
	}))
	s.Folder = "files/" + s.Host() + "/"
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// RefusingURL returns the address of a loopback port that refuses connections until the test ends. A closed listener's
// would not do, since another test's server may be given it. This one is held by the near end of a connection.
func RefusingURL(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return "http://" + conn.LocalAddr().String()
}

// receive records a request and returns its handler.
func (s *Server) receive(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hits = append(s.hits, Hit{r.RequestURI, r.Header, time.Now()})
	for _, key := range []string{r.RequestURI, r.URL.Path, "*"} {
		if handler := s.routes[key]; handler != nil {
			return handler
		}
	}
	return http.NotFound
}

// Handle adds or replaces a route.
func (s *Server) Handle(key string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[key] = handler
}

// Fail has the targets answer with a status.
func (s *Server) Fail(status int, targets ...string) {
	for _, target := range targets {
		s.Handle(target, Status(status))
	}
}

// Stall has a target never answer, until it is set again. The channel gets a value when it is asked for.
func (s *Server) Stall(target string) <-chan struct{} {
	gate := NewGate()
	s.Handle(target, gate.Before(Hang))
	return gate.Arrived
}

// Hits returns the requests so far whose target begins with prefix, in order of arrival.
func (s *Server) Hits(prefix string) []Hit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.hits), func(hit Hit) bool { return !strings.HasPrefix(hit.Target, prefix) })
}

// Targets returns the targets of the requests so far, in order of arrival and less /robots.txt.
func (s *Server) Targets() (targets []string) {
	for _, hit := range s.Hits("") {
		if hit.Target != "/robots.txt" {
			targets = append(targets, hit.Target)
		}
	}
	return targets
}

// Asked returns the [Server.Targets] since the last call, sorted and joined by spaces.
func (s *Server) Asked() string {
	targets := s.Targets()
	s.mu.Lock()
	defer s.mu.Unlock()
	targets, s.asked = targets[s.asked:], len(targets)
	return joinSorted(targets)
}

// Sent is Asked for the [Pages] whose bodies were sent.
func (s *Server) Sent() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	targets := s.sent
	s.sent = nil
	return joinSorted(targets)
}

func joinSorted(targets []string) string {
	slices.Sort(targets)
	return strings.Join(targets, " ")
}

// Host returns the name of the site's folder among the outputs.
func (s *Server) Host() string { return strings.ReplaceAll(s.Listener.Addr().String(), ":", "_") }

// List returns the text of a list with the URLs of format, filled in with 0 to n-1.
func (s *Server) List(format string, n int) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "%s"+format+"\n", s.URL, i)
	}
	return list.String()
}

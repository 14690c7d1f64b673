package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// gateFake is a transport that opens no socket.
type gateFake func(*http.Request) (*http.Response, error)

func (f gateFake) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func gateReply(status int, retryAfter string) (*http.Response, error) {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Retry-After": {retryAfter}},
		Body:       io.NopCloser(strings.NewReader("body")),
	}, nil
}

func gateOK(*http.Request) (*http.Response, error) { return gateReply(http.StatusOK, "") }

// gateSend returns the status, or 0 and the error.
func gateSend(ctx context.Context, g *Gateway, method, url string, body io.Reader) (int, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return 0, err
	}
	resp, err := g.Client().Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, err
}

func gateGet(ctx context.Context, t *testing.T, g *Gateway, url string) {
	t.Helper()
	if status, err := gateSend(ctx, g, http.MethodGet, url, nil); status != http.StatusOK || err != nil {
		t.Errorf("GET %s: %d, %v", url, status, err)
	}
}

func TestGatewayFitsPostsToASmallAPI(t *testing.T) {
	for _, perHost := range []int{0, 32} {
		t.Run(fmt.Sprint("PerHost=", perHost), func(t *testing.T) {
			var seated, refused atomic.Int32
			var accepted [500]atomic.Int32
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer seated.Add(-1)
				if seated.Add(1) > 6 {
					refused.Add(1)
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				body, _ := io.ReadAll(r.Body)
				n, _ := strconv.Atoi(string(body))
				accepted[n].Add(1)
			}))
			defer api.Close()
			g := NewGateway(GatewayConfig{PerHost: perHost})
			defer g.Close()
			var wg sync.WaitGroup
			for n := range accepted {
				wg.Go(func() {
					status, err := gateSend(t.Context(), g, http.MethodPost, api.URL, strings.NewReader(strconv.Itoa(n)))
					if status != http.StatusOK || accepted[n].Load() != 1 {
						t.Errorf("POST %d: %d, %v, accepted %d times", n, status, err, accepted[n].Load())
					}
				})
			}
			wg.Wait()
			if perHost == 0 && refused.Load() > 0 {
				t.Errorf("%d refusals at the default limit", refused.Load())
			}
		})
	}
}

func TestGatewayRepeatsOnlyWhatItMay(t *testing.T) {
	const broken = 0
	for _, c := range []struct {
		method        string
		stream        bool
		status, sends int
	}{
		{"POST", false, 429, 11}, {"POST", true, 429, 1}, {"POST", false, 503, 1}, {"POST", false, 502, 1},
		{"POST", false, broken, 1}, {"DELETE", false, 503, 1}, {"GET", false, 503, 4}, {"GET", false, 500, 4},
		{"GET", false, 502, 4}, {"GET", false, broken, 4}, {"GET", false, 404, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			sends := 0
			g := NewGateway(GatewayConfig{Transport: gateFake(func(r *http.Request) (*http.Response, error) {
				sends++
				if got, _ := io.ReadAll(r.Body); string(got) != "data" {
					t.Errorf("%+v: send %d has body %q", c, sends, got)
				}
				if c.status == broken {
					return nil, io.ErrUnexpectedEOF
				}
				return gateReply(c.status, "")
			})})
			defer g.Close()
			var body io.Reader = strings.NewReader("data")
			if c.stream {
				body = io.MultiReader(body)
			}
			if status, _ := gateSend(t.Context(), g, c.method, "http://a.test", body); status != c.status || sends != c.sends {
				t.Errorf("%+v: status %d after %d sends", c, status, sends)
			}
		})
	}
}

func TestGatewayWaitingHostHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var log []string
		g := NewGateway(GatewayConfig{Concurrency: 1, Transport: gateFake(func(r *http.Request) (*http.Response, error) {
			log = append(log, fmt.Sprint(r.URL.Host, r.URL.Path, " ", time.Since(start)))
			if len(log) == 1 {
				return gateReply(http.StatusTooManyRequests, "300")
			}
			return gateOK(r)
		})})
		defer g.Close()
		var wg sync.WaitGroup
		for priority, url := range []string{"http://a.test/first", "http://A.test:80/urgent", "http://b.test/"} {
			wg.Go(func() { gateGet(WithPriority(t.Context(), priority), t, g, url) })
			synctest.Wait()
		}
		wg.Wait()
		want := []string{"a.test/first 0s", "b.test/ 0s", "A.test:80/urgent 5m0s", "a.test/first 5m0s"}
		if !slices.Equal(log, want) {
			t.Errorf("sent %q, want %q", log, want)
		}
	})
}

func TestGatewayPermitLastsUntilTheBodyIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGateway(GatewayConfig{PerHost: 1, Timeout: time.Hour, Transport: gateFake(gateOK)})
		defer g.Close()
		for _, held := range []time.Duration{time.Minute, 2 * time.Hour} {
			start := time.Now()
			resp, err := g.Client().Get("http://a.test")
			if err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(held, func() { resp.Body.Close() })
			gateGet(WithTimeout(t.Context(), time.Second), t, g, "http://a.test")
			if got, want := time.Since(start), min(held, time.Hour); got != want {
				t.Errorf("second request waited %v, want %v", got, want)
			}
		}
	})
}

func TestGatewayEndsRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGateway(GatewayConfig{PerHost: 1, Transport: gateFake(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})})
		var wg sync.WaitGroup
		expect := func(ctx context.Context, want error) {
			wg.Go(func() {
				if _, err := gateSend(ctx, g, http.MethodPost, "http://a.test", nil); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			})
			synctest.Wait()
		}
		expect(WithTimeout(t.Context(), time.Second), context.DeadlineExceeded)
		wg.Wait()
		expect(t.Context(), ErrGatewayClosed) // in flight
		ctx, cancel := context.WithCancel(t.Context())
		expect(t.Context(), ErrGatewayClosed) // waiting
		expect(ctx, context.Canceled)
		cancel()
		synctest.Wait()
		g.Close()
		expect(t.Context(), ErrGatewayClosed)
		wg.Wait()
	})
}

func TestGatewayDropsIdleHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGateway(GatewayConfig{Transport: gateFake(gateOK)})
		for n := range 100 {
			gateGet(t.Context(), t, g, fmt.Sprintf("http://%d.test", n))
		}
		<-time.After(3 * gatewayIdleTime)
		g.Close()
		if n := len(g.queue.hosts); n != 0 {
			t.Errorf("%d hosts remembered", n)
		}
	})
}

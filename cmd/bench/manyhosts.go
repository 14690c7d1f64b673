package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const hostCount, picturesPerHost = 5000, 3

// manyHostsJob measures what bad hosts cost the good ones.
func manyHostsJob() job {
	const command = "$CRAWL -q -o $OUT -p images -i $LIST"
	return job{
		name: "many-hosts", title: "15,000 pictures on 5,000 hosts, a tenth dead, slow or silent", input: manyHosts(true),
		sides: []side{
			{name: "crawl", command: command, tolerated: 3},
			{name: "crawl, healthy hosts alone", command: command, input: manyHosts(false)},
		},
		goals: func(ours, alone measure) []goal {
			ratio := ours.mostServed.Seconds() / alone.mostServed.Seconds()
			return []goal{atMost("time to 99% of the healthy, against alone", "%.2f×", ratio, 1.3)}
		},
	}
}

// hostFarm serves one picture from many loopback addresses. Once the healthy hosts have served all theirs, the slow
// and the silent answer too, so that the run ends.
type hostFarm struct {
	picture    []byte
	healthy    int64 // URLs
	served     atomic.Int64
	mostServed atomic.Pointer[time.Time] // when 99% of them had been
	allServed  chan struct{}
}

func manyHosts(withBad bool) input {
	return func(context.Context, *lab) (workload, error) {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
			return workload{}, err
		}
		farm := &hostFarm{picture: picture.Bytes(), allServed: make(chan struct{})}
		var servers []*http.Server
		w := workload{check: farm.check, close: func() {
			for _, server := range servers {
				server.Close()
			}
		}}
		random := rand.New(rand.NewPCG(1, 1))
		for i := range hostCount {
			delay, bad := time.Duration(50+random.IntN(151))*time.Millisecond, i%10 == 0
			if bad && !withBad {
				continue
			}
			listener, err := net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", i/250, 1+i%250))
			if err != nil {
				w.close()
				return workload{}, err
			}
			for n := range picturesPerHost {
				w.urls = append(w.urls, fmt.Sprintf("http://%s/%d.png", listener.Addr(), n))
			}
			switch {
			case !bad:
				farm.healthy += picturesPerHost
			case i%30 == 0: // dead
				listener.Close()
				continue
			case i%30 == 10: // slow
				delay = 8 * time.Second
			default: // silent
				delay = time.Hour
			}
			server := &http.Server{Handler: farm.handler(delay, bad)}
			servers = append(servers, server)
			go server.Serve(listener) //nolint:errcheck // if it fails, the job's check does
		}
		random.Shuffle(len(w.urls), func(i, j int) { w.urls[i], w.urls[j] = w.urls[j], w.urls[i] })
		return w, nil
	}
}

func (f *hostFarm) handler(delay time.Duration, bad bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
		case <-f.allServed:
		case <-r.Context().Done():
			return
		}
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(f.picture)
		if bad {
			return
		}
		switch f.served.Add(1) {
		case f.healthy * 99 / 100:
			f.mostServed.Store(new(time.Now()))
		case f.healthy:
			close(f.allServed)
		}
	}
}

func (f *hostFarm) check(ctx context.Context, out string, m *measure) error {
	if at := f.mostServed.Load(); at != nil {
		m.mostServed = at.Sub(m.start)
	}
	return accounted(int(f.healthy))(ctx, out, m)
}

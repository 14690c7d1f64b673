package main

import (
	"context"
	"fmt"
	"time"

	"example.com/crawl/fetch/hosts/hoststest"
)

// Every side may have perHost requests in flight to each of a job's hosts.
const modelHosts, perHost = 4, 6

// paceJobs are downloads from hosts that limit their clients. The sides mostly wait.
func paceJobs() []job {
	const ms, sec = time.Millisecond, time.Second
	hosts := func(files int, phases ...hoststest.Phase) web { return web{model: phases, files: files} }
	steady := hoststest.Model{{Latency: 50 * ms}}
	return []job{
		hosts(300, hoststest.Phase{Latency: 20 * ms, Rate: 40, Burst: 40}).job("bucket",
			"40 requests a second, in bursts of 40"),
		hosts(300, hoststest.Phase{Latency: 20 * ms, Rate: 40, Burst: 40, RetryAfter: sec}).job("bucket-wait",
			"40 a second, in bursts of 40, with Retry-After"),
		hosts(50, hoststest.Phase{Latency: 20 * ms, Rate: 10}).job("strict", "10 a second, no burst"),
		hosts(50, hoststest.Phase{Latency: 20 * ms, Rate: 10, RetryAfter: sec}).job("strict-wait",
			"10 a second, no burst, with Retry-After"),
		hosts(1500, hoststest.Phase{Latency: 5 * ms, Rate: 200, Burst: 20, RetryAfter: sec}).job("brisk-wait",
			"200 a second, in bursts of 20, with Retry-After"),
		hosts(600,
			hoststest.Phase{Latency: 200 * ms, Seats: 1, Until: sec},
			hoststest.Phase{Latency: 100 * ms, Seats: 3, Until: 3 * sec},
			hoststest.Phase{Latency: 50 * ms},
		).job("warming", "Hosts that start slow and warm up in 3 s"),
		hosts(120, hoststest.Phase{Latency: 50 * ms, Workers: 1}).job("queueing", "Latency that rises with load"),
		hosts(600, hoststest.Phase{Latency: 50 * ms, Chance: 0.1}).job("flaky", "A tenth refused at random"),
		web{model: steady, files: 400, lifetime: 200}.job("dying", "One host dies halfway"),
		web{model: steady, files: 400, lifetime: 200, outage: 3 * sec}.job("restarting", "One host is away for 3 s"),
	}
}

// web is modelHosts hosts that follow one model.
type web struct {
	model hoststest.Model
	files int // on each host
	// The first host closes its port after lifetime files, if that is set. It comes back
	// after outage, or never if that is zero.
	lifetime int
	outage   time.Duration
}

func (w web) job(name, title string) job {
	crawl := side{name: "crawl", command: download, trust: "--ca-cert"}
	curl := side{name: "curl", trust: "--cacert"}
	retries := 1000
	if w.lost() > 0 {
		// curl gives the host 15 s, which is the least that crawl does.
		crawl.tolerated, curl.tolerated, retries = 3, 7, 15
	}
	// Without a fixed delay, curl doubles its wait up to ten minutes.
	curl.command = fmt.Sprintf("%s%d --retry %d --retry-delay 1 --retry-all-errors", parallelCurl, modelHosts*perHost,
		retries)
	return job{
		name: name, title: title, input: w.serve, needs: []tool{program("curl", "curl")}, sides: []side{crawl, curl},
		goals: func(ours, _ measure) []goal {
			return []goal{atMost("requests before Retry-After had passed", "%.0f", float64(ours.early), 0)}
		},
	}
}

// lost is how many files no side can get.
func (w web) lost() int {
	if w.lifetime == 0 || w.outage > 0 {
		return 0
	}
	return w.files - w.lifetime
}

// serve starts fresh hosts. The list takes them in turn, since curl keeps to its order.
func (w web) serve(_ context.Context, l *lab) (workload, error) {
	var servers []*modelServer
	load := workload{close: func() {
		for _, s := range servers {
			s.close()
		}
	}}
	for i := range modelHosts {
		s := &modelServer{lab: l, host: w.model.Start(uint64(i)), sent: contents{}}
		if i == 0 {
			s.lifetime, s.outage = w.lifetime, w.outage
		}
		if err := s.listen("127.0.0.1:0"); err != nil {
			load.close()
			return workload{}, err
		}
		servers = append(servers, s)
	}
	for n := range modelHosts * w.files {
		load.urls = append(load.urls, fmt.Sprintf("%s://%s/%05d.bin", l.transport.scheme(), servers[n%modelHosts].address, n))
	}
	load.check = func(ctx context.Context, out string, m *measure) error {
		want := contents{}
		for _, s := range servers {
			counts := s.account(want)
			m.refusals, m.early = m.refusals+counts.Refused, m.early+counts.Early
		}
		m.best = w.model.Best(w.files, perHost) + w.outage
		if obtainable := len(load.urls) - w.lost(); len(want) != obtainable {
			return fmt.Errorf("was sent %d of the %d files that could be had", len(want), obtainable)
		}
		return want.checkSaved(ctx, out, m)
	}
	return load, nil
}

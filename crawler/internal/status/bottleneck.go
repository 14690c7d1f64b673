package status

import (
	"runtime"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/fetch/hosts"
)

// Bottleneck is what limits a job's speed. It is zero while nothing stands out.
type Bottleneck struct {
	Stage StageName `json:"stage"`
	Why   string    `json:"why"`
	// Relief says what would make the job faster, and Setting is the profile key in it, if there is one.
	Relief  string `json:"relief"`
	Setting string `json:"setting,omitempty"`
}

const (
	// saturated is the share of its slots' time from which a stage counts as full.
	saturated = 0.7
	// oftenBlocked is the share from which the last stage counts as waiting for the disk.
	oftenBlocked = 0.4
)

// FindBottleneck judges the time between two samples. A full stage slows down those before
// it, so the last one that is full is the cause.
func FindBottleneck(p *configs.Profile, from, to timeline.Sample) Bottleneck {
	if to.At <= from.At {
		return Bottleneck{}
	}
	discovering, _ := to.Load(from, Discover.Index())
	fetching, _ := to.Load(from, Fetch.Index())
	processing, committing := to.Load(from, Process.Index())
	rendering, _ := to.Load(from, Render.Index())
	computing := func(stage StageName) Bottleneck {
		i := stage.Index()
		slots := float64(to.Stages[i].SlotTime-from.Stages[i].SlotTime) / float64(to.At-from.At)
		setting := "stages." + string(stage) + ".concurrency"
		if slots+0.5 > float64(runtime.GOMAXPROCS(0)) {
			return Bottleneck{
				stage, "all its slots are busy",
				"it has one for each CPU, so more CPUs would help, and " + setting + " only if its tasks wait", setting,
			}
		}
		return Bottleneck{stage, "all its slots are busy", "raise " + setting, setting}
	}
	pace := p.Stages.Fetch
	switch {
	case committing >= oftenBlocked:
		return Bottleneck{Process, "its results wait to be stored", "put the output on faster storage", "`output`"}
	case processing >= saturated:
		return computing(Process)
	case discovering >= saturated:
		return computing(Discover)
	case rendering >= saturated:
		return computing(Render)
	case pace.LimitRate > 0 && float64(to.Bytes-from.Bytes) >= saturated*float64(pace.LimitRate)*(to.At-from.At).Seconds():
		return Bottleneck{Fetch, "it receives at the rate limit", "raise stages.fetch.limit_rate", "stages.fetch.limit_rate"}
	case fetching >= saturated:
		return Bottleneck{Fetch, "all its slots are busy", "raise stages.fetch.concurrency", "stages.fetch.concurrency"}
	case pace.Delay > 0:
		return hostBottleneck("a host", hosts.WaitDelay)
	}
	return Bottleneck{
		Fetch, "it has more slots than its hosts may use", "raise stages.fetch.per_host, if they can take it",
		"stages.fetch.per_host",
	}
}

// liveBottleneck is FindBottleneck for a job that can say what it is waiting for.
func liveBottleneck(p *configs.Profile, from, to timeline.Sample, status *Status) Bottleneck {
	found := FindBottleneck(p, from, to)
	if !slices.Contains([]string{"stages.fetch.per_host", "stages.fetch.delay"}, found.Setting) {
		return found
	}
	switch {
	case len(status.Hosts) > 0:
		return hostBottleneck(status.Hosts[0].Host, status.Hosts[0].Why)
	case status.Retrying > 0 && status.Retrying == status.Counts.Pending:
		return Bottleneck{
			Fetch, "all that is left waits to be tried again", "lower stages.fetch.retries to give up sooner",
			"stages.fetch.retries",
		}
	case len(status.Oldest) > 0 && status.Oldest[0].Stage == Fetch && status.Stages[Fetch.Index()].Queued == 0:
		return Bottleneck{
			Fetch, "only the requests in flight are left",
			"lower stages.fetch.timeout to give up sooner, or use `ActionCancel`", "stages.fetch.timeout",
		}
	}
	return Bottleneck{}
}

func hostBottleneck(host string, why hosts.Wait) Bottleneck {
	switch why {
	case hosts.WaitBusy:
		return Bottleneck{
			Fetch, host + " has all the requests that it may", "raise stages.fetch.per_host, if it can take them",
			"stages.fetch.per_host",
		}
	case hosts.WaitDelay:
		return Bottleneck{Fetch, "requests to " + host + " are spaced out", "lower stages.fetch.delay", "stages.fetch.delay"}
	case dispatch.WaitCrawlDelay:
		return Bottleneck{
			Fetch, host + " asks for a Crawl-delay", "only http.ignore_robots overrides it", "http.ignore_robots",
		}
	case dispatch.WaitNoAnswer, dispatch.WaitRobots:
		return Bottleneck{
			Fetch, host + " is " + string(dispatch.WaitNoAnswer) + " yet", "lower stages.fetch.retries to give up sooner",
			"stages.fetch.retries",
		}
	default:
		return Bottleneck{
			Stage: Fetch, Why: host + " has asked the job to slow down",
			Relief: "no setting helps, but `ActionCancel` drops its URLs",
		}
	}
}

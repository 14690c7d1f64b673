package report

import (
	"cmp"
	"maps"
	"slices"

	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

// What bounds a report, however large the job.
const (
	examplesPerCause = 8
	shownRows        = 10
	shownPictures    = 12
	// trackedNames is how many hosts or types are counted at once. Beyond it the lesser
	// half is forgotten, so that a count may be too low in a job with that many.
	trackedNames = 16384
)

// Tally counts the URLs of one host or one type.
type Tally struct {
	Name                string
	Done, Failed, Bytes int64
	// Cause is that of the first failure.
	Cause string
}

// Example is one URL that failed.
type Example struct{ URL, Reason, Parent string }

// Picture is an image with what was made of it.
type Picture struct {
	URL           string
	Width, Height int
	Bytes         int64
	// Largest and Smallest are among its outputs.
	Largest, Smallest manifest.Output
}

func (p Picture) saved() int64 { return p.Bytes - p.Largest.Bytes }

// Figures is what a report shows beyond a summary.
type Figures struct {
	Seeds     int64
	FirstSeed string
	// Hosts and Types are the largest, and FailingHosts those with the most failures.
	Hosts, FailingHosts, Types []Tally
	Examples                   map[string][]Example // by cause
	Pictures                   []Picture
	// Changed holds the first URLs that the latest refresh found to be new, changed or gone, with that as the Reason.
	Changed []Example
	// Duplicates counts the URLs that repeat another, and FirstDuplicates holds the first of them.
	Duplicates      int64
	FirstDuplicates []Example
}

// Gatherer collects Figures in one pass over a job. The zero value is ready.
type Gatherer struct {
	figures      Figures
	hosts, types tallies
}

// Add counts a URL that has ended.
func (g *Gatherer) Add(record frontier.Record, line *manifest.Line) {
	if record.Roles.Has(frontier.Seed) && record.Hops == 0 {
		g.figures.Seeds++
		g.figures.FirstSeed = cmp.Or(g.figures.FirstSeed, line.URL)
	}
	g.addFindings(record, line)
	switch {
	case line.Status == manifest.Failed:
		host := g.hosts.of(cmp.Or(record.Final.Host, "no host"))
		host.Failed, host.Cause = host.Failed+1, cmp.Or(host.Cause, line.Cause)
		if g.figures.Examples == nil {
			g.figures.Examples = map[string][]Example{}
		}
		if list := g.figures.Examples[line.Cause]; len(list) < examplesPerCause {
			g.figures.Examples[line.Cause] = append(list, Example{line.URL, line.Reason, line.Parent})
		}
	case record.State == frontier.Done: // a redirect is counted with its target
		for _, tally := range [...]*Tally{g.hosts.of(record.Host), g.types.of(cmp.Or(line.ContentType, "unknown"))} {
			tally.Done, tally.Bytes = tally.Done+1, tally.Bytes+line.Bytes
		}
		if record.Result.SourceWidth > 0 {
			g.addPicture(&record.Result, line)
		}
	}
}

// addPicture keeps those that saved the most. Of a dataset it keeps the first, which are
// quick to find in their shard.
func (g *Gatherer) addPicture(result *frontier.Result, line *manifest.Line) {
	p := Picture{URL: line.URL, Width: result.SourceWidth, Height: result.SourceHeight, Bytes: line.Bytes}
	for _, output := range line.Outputs {
		if output.Width > p.Largest.Width {
			p.Largest = output
		}
		if output.Width > 0 && (p.Smallest.Width == 0 || output.Width < p.Smallest.Width) {
			p.Smallest = output
		}
	}
	kept := g.figures.Pictures
	place := len(kept)
	for place > 0 && p.Largest.Member == "" && kept[place-1].saved() < p.saved() {
		place--
	}
	if place < shownPictures && p.Largest.Width > 0 {
		kept = slices.Insert(kept, place, p)
		g.figures.Pictures = kept[:min(len(kept), shownPictures)]
	}
}

// Figures returns what has been gathered.
func (g *Gatherer) Figures() Figures {
	figures := g.figures
	figures.Hosts = g.hosts.top(shownRows, func(t *Tally) int64 { return t.Done })
	figures.FailingHosts = g.hosts.top(shownRows, func(t *Tally) int64 { return t.Failed })
	figures.Types = g.types.top(shownRows, func(t *Tally) int64 { return t.Done })
	return figures
}

type tallies map[string]*Tally

func (ts *tallies) of(name string) *Tally {
	if tally := (*ts)[name]; tally != nil {
		return tally
	}
	if *ts == nil || len(*ts) >= trackedNames {
		kept := ts.top(trackedNames/2, func(t *Tally) int64 { return t.Done + 2*t.Failed })
		*ts = tallies{}
		for i := range kept {
			(*ts)[kept[i].Name] = &kept[i]
		}
	}
	(*ts)[name] = &Tally{Name: name}
	return (*ts)[name]
}

// top returns up to n tallies, of those that have any size, the largest first.
func (ts *tallies) top(n int, size func(*Tally) int64) (list []Tally) {
	for _, tally := range slices.SortedFunc(maps.Values(*ts), func(a, b *Tally) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.Name, b.Name))
	}) {
		if len(list) < n && size(tally) > 0 {
			list = append(list, *tally)
		}
	}
	return list
}

// addFindings notes a URL that has changed or that repeats another.
func (g *Gatherer) addFindings(record frontier.Record, line *manifest.Line) {
	keep := func(list []Example, reason string) []Example {
		if len(list) == shownRows {
			return list
		}
		return append(list, Example{URL: line.URL, Reason: reason})
	}
	if change := record.Result.Change; change != "" && change != frontier.Unchanged {
		g.figures.Changed = keep(g.figures.Changed, string(change))
	}
	for _, output := range record.Result.Outputs {
		if output.StandIn != nil {
			output = *output.StandIn
		}
		if output.DuplicateOf != "" {
			g.figures.Duplicates++
			g.figures.FirstDuplicates = keep(g.figures.FirstDuplicates, output.DuplicateOf)
			return
		}
	}
}

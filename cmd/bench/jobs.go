package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// job is one piece of work that crawl and its peers each do.
type job struct {
	name, title string
	input       input
	needs       []tool
	transport   transport
	// sides has crawl first.
	sides []side
	// goals gives the targets other than speed, from the first two sides.
	goals func(ours, peer measure) []goal
}

// side is one program's way to do a job.
type side struct {
	name string
	// command is split at spaces and run in the output folder, after lab.arguments
	// has replaced the $NAMES in it.
	command string
	// tolerated is an exit code that means only that some links were broken.
	tolerated int
	// target is the least ratio of this side's wall time to crawl's, or 0 for none.
	target float64
	// input, if set, replaces the job's.
	input input
	// trust is the option that names a certificate authority, for a job that is [secured].
	trust      string
	lacksHTTP2 bool
}

// input readies one run of one side.
type input func(ctx context.Context, l *lab) (workload, error)

// jobs returns them all. Only those with peers run by default, since the rest take most of an hour.
func jobs() []job {
	// The jobs whose sides can be given a certificate also run over TLS.
	transfers := slices.DeleteFunc(peerJobs(), func(j job) bool { return j.sides[0].trust == "" })
	return slices.Concat(peerJobs(), everydayJobs(), secured(transfers...), paceJobs(), secured(paceJobs()...), listJobs(),
		shapeJobs(), featureJobs(), clusterJobs(),
		renderJobs(), formatJobs())
}

// These commands fetch a job's list. The last must be followed by a number.
const (
	download     = "$CRAWL -q -o $OUT -p download -i $LIST"
	serialCurl   = "curl -q --silent --fail --remote-name-all --config $CURL_LIST"
	parallelCurl = serialCurl + " --parallel --parallel-immediate --parallel-max "
)

func peerJobs() []job {
	const (
		// The manuals link to other hosts, which every side must leave alone.
		// wget and wget2 do so unless told otherwise.
		onSite = "$CRAWL -q -o $OUT --include $SITE* "
		mirror = " --quiet --recursive --level=inf --no-parent "
	)
	rustManual := manual("rust", "/usr/share/doc/rust-doc/html", savedPages)
	images := func(sizes, format string, quality int, script string, target float64) []side {
		return []side{
			{
				name: "crawl", command: fmt.Sprintf("$CRAWL -q -o $OUT -p images -i $LIST --size %s --format %s --quality %d",
					sizes, format, quality),
			},
			{
				name: "sharp", command: fmt.Sprintf("node $SHARP/%s $LIST $OUT %s %s %d", script, sizes, format, quality),
				target: target,
			},
		}
	}
	refresh := job{
		name: "refresh", title: "Refresh the unchanged Rust manual", needs: []tool{debian("rust-doc")},
		input: manual("rust", "/usr/share/doc/rust-doc/html", everyPageAgain),
		sides: []side{
			{name: "crawl", command: onSite + "--refresh $SEED", tolerated: 3},
			{name: "crawl, the first time", command: onSite + "$SEED", tolerated: 3, input: rustManual, target: 2},
		},
	}
	return slices.Concat(distantJobs(), folderJobs(), scrapingJobs(), []job{
		manyHostsJob(), refresh,
		{
			name: "web-256", title: "1,500 web images → 256 px JPEG",
			input: imageSet("web", 1500, 256), needs: imageTools(), goals: imageGoals,
			sides: images("256", "jpeg", 85, "sharp-job.mjs", 2),
		}, {
			name: "camera-sizes", title: "60 camera images → 1600, 800 and 320 px JPEG",
			input: imageSet("camera", 60, 1600, 800, 320), needs: imageTools(), goals: imageGoals,
			sides: images("1600,800,320", "jpeg", 85, "sharp-job.mjs", 2.5),
		}, {
			name: "camera-256", title: "60 camera images → 256 px JPEG",
			input: imageSet("camera", 60, 256), needs: imageTools(), goals: imageGoals,
			sides: images("256", "jpeg", 85, "sharp-job.mjs", 1.3),
		}, {
			name: "png", title: "1,500 web images → 256 px PNG",
			input: imageSet("web", 1500, 256), needs: imageTools(),
			sides: images("256", "png", 100, "sharp-formats.mjs", 0),
		}, {
			name: "webp", title: "1,500 web images → 256 px WebP, quality 80",
			input: imageSet("web", 1500, 256), needs: imageTools(),
			sides: images("256", "webp", 80, "sharp-formats.mjs", 0),
		}, {
			name: "avif", title: "200 web images → 256 px AVIF, quality 50",
			input: imageSet("web", 200, 256), needs: imageTools(),
			sides: images("256", "avif", 50, "sharp-formats.mjs", 0),
		}, {
			name: "uneven", title: "1,200 files from 24 uneven hosts",
			input: unevenWeb, needs: []tool{program("curl", "curl"), program("python3", "python3")},
			sides: []side{
				{name: "crawl", command: download},
				{name: "curl, 32 at once", command: parallelCurl + "32 --retry 20", target: 2},
			},
			goals: func(ours, _ measure) []goal {
				return []goal{atMost("429 answers", "%.0f", float64(ours.refusals), 150)}
			},
		}, {
			name: "site", title: "Save the Rust manual, 6 connections",
			input: rustManual, needs: []tool{debian("rust-doc"), program("wget2", "wget2")},
			sides: []side{
				{name: "crawl", command: onSite + "$SEED", tolerated: 3, trust: "--ca-cert"},
				{
					name: "wget2", command: "wget2" + mirror + "--max-threads=6 $SEED", tolerated: 8, target: 1,
					trust: "--ca-certificate",
				},
			},
			goals: func(ours, peer measure) []goal { return []goal{memoryGoal(ours, peer.memory)} },
		}, {
			name: "site-others", title: "Save the Rust manual, slower peers",
			input: rustManual, needs: []tool{debian("rust-doc"), program("wget", "wget")},
			sides: []side{
				{name: "crawl", command: onSite + "$SEED", tolerated: 3},
				{name: "Colly", command: "$BENCH child colly-save $SITE $SEED", target: 10},
				{name: "wget", command: "wget --no-config" + mirror + "$SEED", tolerated: 8, target: 10},
			},
		}, {
			name: "list", title: "20,000 files of 1 to 16 KiB, 6 connections",
			input: randomFiles(20_000, 1<<10, 16<<10), needs: []tool{program("aria2", "aria2c"), program("curl", "curl")},
			sides: []side{
				{name: "crawl", command: download, trust: "--ca-cert"},
				{
					name: "aria2", command: "aria2c --no-conf --quiet --file-allocation=none -j 6 -i $LIST", target: 2,
					trust: "--ca-certificate", lacksHTTP2: true,
				},
				{name: "curl", command: parallelCurl + "6", trust: "--cacert"},
			},
		}, {
			name: "large", title: "One 2 GiB file",
			input: randomFiles(1, 2<<30, 2<<30), needs: []tool{program("curl", "curl")},
			sides: []side{
				{name: "crawl", command: download, trust: "--ca-cert"},
				{name: "curl", command: serialCurl, target: 1 / 1.1, trust: "--cacert"},
			},
		}, {
			name: "scheduler", title: "A million empty tasks, each with a handle", input: counted(taskCount, "tasks"),
			sides: []side{
				{name: "crawl", command: "$BENCH child scheduler"},
				{name: "pond's Submit", command: "$BENCH child pond-submit", target: 0.5},
			},
		}, {
			name: "extract", title: "Titles and headings of the Python manual",
			input: manual("python", "/usr/share/doc/python3-doc/html", extractedOutlines), needs: []tool{debian("python3-doc")},
			sides: []side{
				{name: "crawl", command: onSite + "-p $WORK/outline.yaml $SEED", tolerated: 3},
				{name: "Colly", command: "$BENCH child colly-extract $SITE $SEED", target: 2},
			},
		},
	})
}

func listJobs() []job {
	return []job{
		{
			name: "scale", title: "A list of 1,000,000 URLs", input: tinyFiles(1_000_000),
			sides: []side{
				{name: "crawl", command: download},
				{name: "crawl, 100,000 URLs", command: download, input: tinyFiles(100_000), target: 1.0 / 12},
			},
			goals: scaleGoals(time.Second),
		}, {
			name: "resume", title: "The same list, resumed after a kill halfway", input: halfFetched(1_000_000),
			sides: []side{{name: "crawl", command: download}},
			goals: scaleGoals(2 * time.Second),
		},
	}
}

func imageGoals(ours, peer measure) []goal {
	return []goal{
		atLeast("mean PSNR", "%.2f dB", ours.psnr, peer.psnr-0.5),
		atMost("output", "%.2f MB", megabytes(ours.bytes), 1.05*megabytes(peer.bytes)),
		memoryGoal(ours, peer.memory),
	}
}

func scaleGoals(firstRequest time.Duration) func(ours, _ measure) []goal {
	return func(ours, _ measure) []goal {
		return []goal{
			memoryGoal(ours, 250e6),
			atMost("first request", "%.2f s", ours.firstRequest.Seconds(), firstRequest.Seconds()),
		}
	}
}

func memoryGoal(ours measure, limit int64) goal {
	return atMost("peak memory", "%.0f MB", megabytes(ours.memory), megabytes(limit))
}

package crawler

import (
	"context"
	"io"
	"net"

	"github.com/rs/zerolog"

	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/fetch"
)

// Option sets what a profile cannot: the parts of a job that are code.
type Option func(*job.Options)

func optionsOf(list []Option) job.Options {
	options := job.Options{Log: zerolog.Nop(), OnStart: func(Start) {}}
	for _, option := range list {
		option(&options)
	}
	return options
}

// WithLogger has the job log each failure as a warning, and each other URL at debug
// level. By default it logs nothing.
func WithLogger(log zerolog.Logger) Option { return func(o *job.Options) { o.Log = log } }

// WithStdin sets what the seed "-" reads. The default is standard input.
func WithStdin(r io.Reader) Option { return func(o *job.Options) { o.Stdin = r } }

// OnStart has fn called before the first request.
func OnStart(fn func(Start)) Option { return func(o *job.Options) { o.OnStart = fn } }

// WithWording has reasons and warnings pass through reword on their way into the manifest
// and the report. They name profile keys and this package's Go names, which a program can turn into
// its own flags and commands.
func WithWording(reword func(string) string) Option {
	return func(o *job.Options) { o.Reword = reword }
}

// WithoutFolder has the job keep nothing: it cannot be resumed, and the profile's output is not used. What it needs on
// disk goes into a temporary folder, which is removed when the run ends.
func WithoutFolder() Option { return func(o *job.Options) { o.Temporary = true } }

// WithNetwork replaces the system's resolver, its dialer, or both; nil keeps the
// system's. The guard against private addresses still stands between the two.
func WithNetwork(
	resolver fetch.Resolver, dial func(ctx context.Context, network, address string) (net.Conn, error),
) Option {
	return func(o *job.Options) { o.Resolver, o.Dial = resolver, dial }
}

// WithCrashGuard has a job or a worker set aside an image that has crashed the program, as
// a fault in a system codec would, instead of crashing again. While it runs it takes over
// [runtime/debug.SetCrashOutput], so only one of them in a process may have it at a time.
// It also adds tracebacklabels=1 to GODEBUG.
func WithCrashGuard() Option { return func(o *job.Options) { o.GuardCrashes = true } }

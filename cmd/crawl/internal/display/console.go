package display

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-colorable"
	"github.com/mattn/go-runewidth"
	"github.com/rs/zerolog"
	"golang.org/x/term"

	"example.com/crawl/crawler"
)

const (
	redrawEvery = 150 * time.Millisecond
	logEvery    = 5 * time.Second
	// visibleLogLines is how many log lines are assumed to be still on screen when the summary is printed.
	visibleLogLines = 8
)

// Console owns standard error: log lines scroll above the live progress.
type Console struct {
	// Log writes to the console from any goroutine.
	Log zerolog.Logger
	// screen is nil unless progress is drawn live.
	screen *screen

	out    *os.File
	mu     sync.Mutex
	recent []string // the last messages logged
}

// NewConsole returns a console on out that logs at level and above, as JSON
// or as text. Progress is live where out is a terminal and logs are text. The
// messages, and the reasons of a text log, pass through reword.
func NewConsole(out *os.File, level zerolog.Level, asJSON bool, reword func(string) string) *Console {
	console := &Console{out: out}
	safe := NewWriter(out)
	onTerminal := term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
	if onTerminal && !asJSON && level <= zerolog.InfoLevel {
		console.screen = &screen{out: colorable.NewColorable(out), fd: int(out.Fd())}
		safe = NewWriter(console.screen)
	}
	var sink io.Writer = jsonLog{safe, reword}
	if !asJSON {
		sink = console.textLog(safe, onTerminal, reword)
	}
	console.Log = zerolog.New(sink).Level(level).With().Timestamp().Logger()
	return console
}

// jsonLog rewords the message of each event, which zerolog writes last.
type jsonLog struct {
	out    io.Writer
	reword func(string) string
}

func (l jsonLog) Write(event []byte) (int, error) {
	const key = `"message":"`
	line := string(event)
	if fields, message, found := strings.Cut(line, key); found {
		line = fields + key + l.reword(message)
	}
	_, err := io.WriteString(l.out, line)
	return len(event), err
}

func (c *Console) remember(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = append(c.recent[max(len(c.recent)+1-visibleLogLines, 0):], message)
}

// JustLogged reports whether the log goes to file, and message was among its last few lines.
func (c *Console) JustLogged(message string, file *os.File) bool {
	theirs, errTheirs := file.Stat()
	ours, errOurs := c.out.Stat()
	c.mu.Lock()
	defer c.mu.Unlock()
	return errTheirs == nil && errOurs == nil && os.SameFile(theirs, ours) && slices.Contains(c.recent, message)
}

// textLog formats logs for people. On a terminal it leaves out the time and
// the level of ordinary lines, and words a URL's line as the summary does.
func (c *Console) textLog(out io.Writer, onTerminal bool, reword func(string) string) zerolog.ConsoleWriter {
	log := zerolog.ConsoleWriter{Out: out, NoColor: true, TimeFormat: time.TimeOnly}
	log.FormatMessage = func(message any) string {
		text, _ := message.(string)
		c.remember(text)
		return Line(reword(text))
	}
	log.FormatPrepare = func(event map[string]any) error {
		if detail, ok := event["detail"]; ok { // a sentence that says all that the fixed message does
			event[zerolog.MessageFieldName] = detail
			delete(event, "detail")
		}
		if reason, ok := event["reason"].(string); ok {
			event["reason"] = reword(reason)
		}
		if onTerminal {
			foldIntoMessage(event)
		}
		return nil
	}
	if onTerminal {
		log.PartsExclude = []string{zerolog.TimestampFieldName}
		log.FormatLevel = func(level any) string {
			if level == zerolog.LevelInfoValue || level == nil {
				return ""
			}
			return fmt.Sprint(level, ":")
		}
	}
	return log
}

// Watch shows what snapshot returns until stop is called: live on a terminal,
// else as a log line now and then. When stop returns, the live lines are gone.
func (c *Console) Watch(snapshot func() crawler.Progress) (stop func()) {
	every := logEvery
	if c.screen != nil {
		every = redrawEvery
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		var meter meter
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				c.show(meter.read(snapshot()))
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
		if c.screen != nil {
			c.screen.setLive(nil)
		}
	}
}

func (c *Console) show(r reading) {
	if c.screen == nil {
		r.log(c.Log)
		return
	}
	width, height, err := term.GetSize(c.screen.fd)
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	// A line that wrapped, or more lines than the screen has, could not be erased.
	lines := r.lines(width - 1)
	lines = lines[:min(len(lines), max(height-1, 1))]
	for i, line := range lines {
		lines[i] = runewidth.Truncate(Line(line), width-1, "…")
	}
	c.screen.setLive(lines)
}

// foldIntoMessage words an event about a URL as one sentence, without the fields that only programs need.
func foldIntoMessage(event map[string]any) {
	for _, field := range []struct{ name, before string }{{"url", " "}, {"reason", " - "}} {
		if value, ok := event[field.name]; ok {
			event[zerolog.MessageFieldName] = fmt.Sprint(event[zerolog.MessageFieldName], field.before, value)
			delete(event, field.name)
		}
	}
	delete(event, "cause")
	delete(event, "action")
	delete(event, "address")
}

package inline

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSmallWritesAreGatheredInOrderAndBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		arrived := make(chan string, 8)
		go func() {
			for buf := make([]byte, 1024); ; {
				n, err := theirs.Read(buf)
				if err != nil {
					return
				}
				arrived <- string(buf[:n])
			}
		}()
		g, large := &gatherer{Conn: ours}, strings.Repeat("L", smallWrite+1)
		sends := func(writes []string, wait time.Duration, want ...string) {
			t.Helper()
			for _, text := range writes {
				if n, err := io.WriteString(g, text); n != len(text) || err != nil {
					t.Fatal(n, err)
				}
			}
			time.Sleep(wait)
			var got []string
			for synctest.Wait(); len(arrived) > 0; {
				got = append(got, <-arrived)
			}
			if !cmp.Equal(got, want) {
				t.Errorf("%q arrived as %q, want %q", writes, got, want)
			}
		}
		sends([]string{"a", "b"}, 0, "a", "b")
		g.on.Store(true)
		sends([]string{large, "a", "b", large, "c"}, 0, large, "ab"+large)
		sends([]string{"d"}, gatherFor, "cd")

		theirs.Close()
		sends([]string{"lost"}, gatherFor)
		if _, err := io.WriteString(g, "e"); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("the write after a failed one gave %v", err)
		}
	})
}

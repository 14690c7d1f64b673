package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func addrs(list string) (out []netip.Addr) {
	for s := range strings.FieldsSeq(list) {
		out = append(out, netip.MustParseAddr(s))
	}
	return out
}

func pipe(context.Context, string, string) (net.Conn, error) {
	conn, _ := net.Pipe()
	return conn, nil
}

func TestReachOf(t *testing.T) {
	for want, list := range map[Reach]string{
		Public: "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1 2002:c000:201::",
		Private: `0.0.0.0 0.1.2.3 10.0.0.1 127.8.8.8 172.31.0.1 192.168.0.1 100.64.0.1 198.19.0.1 192.0.0.8 239.1.1.1
			255.255.255.255 :: ::1 fc00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::127.0.0.1
			64:ff9b:1::192.0.2.1 2002:a00:1:: 2001::1`,
		LinkLocal: "169.254.1.1 fe80::1%eth0 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 2002:a9fe:101:: fd00:ec2::1",
	} {
		for _, addr := range addrs(list) {
			if got := reachOf(addr); got != want {
				t.Errorf("%s: got %d, want %d", addr, got, want)
			}
		}
	}
}

func TestOnlyAddressesInReachAreRaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tried := make(chan string, 4)
		lookup := func(context.Context, string, string) ([]netip.Addr, error) {
			return addrs("2001:db8::1 2001:db8::2 192.0.2.1 10.0.0.1"), nil
		}
		d := New(lookup, func(ctx context.Context, network, address string) (net.Conn, error) {
			tried <- address
			if address == "192.0.2.1:80" {
				return pipe(ctx, network, address)
			}
			<-ctx.Done()
			return nil, ctx.Err()
		}, time.Minute)
		defer d.Close()
		start := time.Now()
		if _, err := d.Dial(t.Context(), "a.test:80", Public); err != nil || time.Since(start) != headStart ||
			len(tried) != 2 {
			t.Errorf("%d tries in %v: %v", len(tried), time.Since(start), err)
		}
		if _, refused := errors.AsType[*RefusedError](d.Check(t.Context(), "a.test", Public)); !refused {
			t.Error("a proxy was left to choose a private address")
		}
	})
}

func TestLookupsAreSharedAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lookups atomic.Int32
		answer := make(chan struct{})
		d := New(func(context.Context, string, string) ([]netip.Addr, error) {
			lookups.Add(1)
			<-answer
			return addrs("192.0.2.1"), nil
		}, pipe, time.Minute)
		defer d.Close()
		var wg sync.WaitGroup
		dial := func(host int) {
			wg.Go(func() {
				if _, err := d.Dial(t.Context(), fmt.Sprintf("h%d.test:80", host), Public); err != nil {
					t.Error(err)
				}
			})
		}
		for i := range 600 {
			dial(i % 200)
		}
		synctest.Wait()
		if lookups.Load() != maxLookups {
			t.Errorf("%d look-ups in flight", lookups.Load())
		}
		close(answer)
		wg.Wait()
		if lookups.Load() != 200 {
			t.Errorf("%d look-ups for 200 names", lookups.Load())
		}
		time.Sleep(answerLife + 1)
		dial(0)
		wg.Wait()
		if lookups.Load() != 201 {
			t.Error("an old answer was used")
		}
	})
}

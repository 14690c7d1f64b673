package dial

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
)

const (
	maxNames      = 8192
	maxLookups    = 64
	maxAddrs      = 8 // kept for one name
	lookupTimeout = 20 * time.Second
	answerLife    = 5 * time.Minute // the resolver interface hides a record's own
	absenceLife   = 30 * time.Second
	failureLife   = time.Second
)

// answer is one look-up, shared by all who want the name. Its fields are set before ready is closed.
type answer struct {
	ready chan struct{}
	addrs []netip.Addr
	err   error
	at    time.Time
}

func (a *answer) finished() bool {
	select {
	case <-a.ready:
		return true
	default:
		return false
	}
}

// stale reports whether a finished look-up should be made again.
// With keepFailure, a failure lasts as long as an answer.
func (a *answer) stale(keepFailure bool) bool {
	if !a.finished() {
		return false
	}
	life := answerLife
	if dns, ok := errors.AsType[*net.DNSError](a.err); ok && !keepFailure {
		life = failureLife
		if dns.IsNotFound {
			life = absenceLife
		}
	}
	return time.Since(a.at) > life
}

// resolve returns the host's addresses in the order to try them. The slice is shared.
func (d *Dialer) resolve(ctx context.Context, host string, keepFailure bool) ([]netip.Addr, error) {
	if addrs := fixedAddrs(host); addrs != nil {
		return addrs, nil
	}
	a, ok := d.names.Get(host)
	if !ok || a.stale(keepFailure) {
		// Waiting here, and not in the look-up's goroutine, lets a caller that gives up leave nothing queued.
		select {
		case d.lookups <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		a = d.lookUp(host, keepFailure)
		if a == nil {
			return nil, net.ErrClosed
		}
	}
	select {
	case <-a.ready:
		return a.addrs, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lookUp starts a look-up, unless another caller just did, and gives back the caller's place in d.lookups when it is
// over. It returns nil once the Dialer is closed.
func (d *Dialer) lookUp(host string, keepFailure bool) *answer {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a, ok := d.names.Get(host); ok && !a.stale(keepFailure) || d.life.Err() != nil {
		<-d.lookups
		return a
	}
	a := &answer{ready: make(chan struct{})}
	d.names.Add(host, a)
	d.wg.Go(func() {
		ctx, cancel := context.WithTimeout(d.life, min(lookupTimeout, d.timeout*2/3))
		defer cancel()
		addrs, err := d.lookup(ctx, "ip", host)
		if _, typed := errors.AsType[*net.DNSError](err); err != nil && !typed {
			err = &net.DNSError{UnwrapErr: err, Err: err.Error(), Name: host, IsTimeout: ctx.Err() != nil}
		} else if err == nil && len(addrs) == 0 {
			err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		}
		a.addrs, a.err, a.at = interleave(addrs), err, time.Now()
		close(a.ready)
		<-d.lookups
	})
	return a
}

// interleave alternates the address families, so that a broken one costs a single try (RFC 8305).
func interleave(addrs []netip.Addr) []netip.Addr {
	var preferred, other, mixed []netip.Addr
	for _, addr := range addrs {
		addr = addr.Unmap()
		if addr.Is4() == addrs[0].Unmap().Is4() {
			preferred = append(preferred, addr)
		} else {
			other = append(other, addr)
		}
	}
	for i := 0; len(mixed) < min(len(addrs), maxAddrs); i++ {
		if i < len(preferred) {
			mixed = append(mixed, preferred[i])
		}
		if i < len(other) {
			mixed = append(mixed, other[i])
		}
	}
	return mixed
}

// Resolved reports whether the host's addresses are known, so that a wait for it is not a wait for the resolver.
func (d *Dialer) Resolved(host string) bool {
	if fixedAddrs(host) != nil {
		return true
	}
	a, ok := d.names.Peek(host)
	return ok && a.finished() && a.err == nil
}

// fixedAddrs returns the addresses of a host that needs no look-up: a literal, or localhost (RFC 6761).
func fixedAddrs(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}
	}
	if name := strings.TrimSuffix(host, "."); name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

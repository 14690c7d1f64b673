package cluster

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/crawl/storage/frontier/postgrestest"
)

// usePgBouncer puts PgBouncer, in session mode, between the rig's commands and its database.
func (r *rig) usePgBouncer() {
	const program = "/usr/sbin/pgbouncer"
	if _, err := os.Stat(program); err != nil {
		r.t.Skip("PgBouncer is not installed; make test installs it")
	}
	reserved, err := postgrestest.ReservePort()
	must(r.t, err)
	r.t.Cleanup(reserved.Release)
	address := reserved.Address
	_, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(r.server.Address)
	config := filepath.Join(r.t.TempDir(), "pgbouncer.ini")
	must(r.t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
postgres = host=127.0.0.1 port=%s user=crawl
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = session
`, serverPort, port), 0o644))
	pooler := exec.CommandContext(r.t.Context(), program, config)
	if os.Geteuid() == 0 {
		pooler.Args = append(pooler.Args, "--user", "nobody")
	}
	must(r.t, pooler.Start())
	r.t.Cleanup(func() { _ = pooler.Wait() }) // the test's context has killed it
	r.url = strings.Replace(r.url, r.server.Address, address, 1)
	for deadline := time.Now().Add(waitLimit); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			must(r.t, conn.Close())
			return
		}
	}
	r.t.Fatal("PgBouncer did not start")
}

func TestJobRunsThroughPgBouncer(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newFarm(t, 1, 0, picture)
	r.usePgBouncer()
	urls, list := site.list(10)
	r.Write("list.txt", list)
	worker := r.worker("a")
	r.Run(0, r.on("-p", "download", "list.txt")...)
	worker.Expect(0)
	allDone(t, r.Manifest(), urls)
}

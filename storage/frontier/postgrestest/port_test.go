package postgrestest

import (
	"net"
	"testing"
)

func TestReservedPortIsOnlyForItsServer(t *testing.T) {
	port, err := ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer port.Release()
	if conn, err := net.Dial("tcp", port.Address); err == nil {
		conn.Close()
		t.Error("it takes connections with no server")
	}

	other, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	from, err := net.ResolveTCPAddr("tcp", port.Address)
	if err != nil {
		t.Fatal(err)
	}
	if conn, err := (&net.Dialer{LocalAddr: from}).Dial("tcp", other.Addr().String()); err == nil {
		conn.Close()
		t.Error("a client was able to take it")
	}

	server, err := net.Listen("tcp", port.Address)
	if err != nil {
		t.Fatal(err)
	}
	server.Close()
}

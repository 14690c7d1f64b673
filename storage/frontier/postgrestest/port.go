package postgrestest

import (
	"errors"
	"net"
)

// Port is a port on loopback that is kept for a server in another process. It refuses connections while no server
// listens.
//
// An open connection keeps the port, as one that has outlived its server would. The system then gives it to no program
// that asks for a free port, but a server that names it and sets SO_REUSEADDR can listen on it.
type Port struct {
	// Address is the host and the port.
	Address string

	dialed, accepted net.Conn
}

// ReservePort reserves a free port, which the caller releases.
func ReservePort() (Port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Port{}, err
	}
	defer listener.Close()
	address := listener.Addr().String()
	dialed, err := net.Dial("tcp", address)
	if err != nil {
		return Port{}, err
	}
	accepted, err := listener.Accept()
	if err != nil {
		return Port{}, errors.Join(err, dialed.Close())
	}
	return Port{address, dialed, accepted}, nil
}

// Release ends the reservation. It does nothing for the zero Port.
func (p Port) Release() {
	if p.Address != "" {
		p.dialed.Close()
		p.accepted.Close()
	}
}

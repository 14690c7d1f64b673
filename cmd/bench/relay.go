package main

import (
	"bytes"
	"net"
	"time"
)

// newRelay listens on loopback and passes each connection on to address, with a delay in each direction.
func newRelay(address string, delay time.Duration) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				client.Close()
				continue
			}
			go copyLate(server, client, delay)
			go copyLate(client, server, delay)
		}
	}()
	return listener, nil
}

// copyLate copies each chunk a delay after it arrived, so that the delay does not limit the bandwidth.
func copyLate(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer to.Close()
		for next := range chunks {
			time.Sleep(time.Until(next.due))
			_, _ = to.Write(next.data) // if it has closed, the copy in the other direction ends both
		}
	}()
	defer close(chunks)
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		chunks <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
	}
}

package valkeytest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// Servers get ports below those that the system gives to outgoing connections. One of those could
// otherwise take a port before its server has started, or while it is down.
const firstPort, portCount = 12000, 20000

var (
	portOffset = rand.Int64N(portCount) //nolint:gosec // it only keeps processes apart
	portsTried atomic.Int64
)

// freePorts returns n ports that were free a moment ago, and that this process has not had lately.
func freePorts(n int) (ports []int, err error) {
	for busy := 0; len(ports) < n; {
		port := firstPort + int((portOffset+portsTried.Add(1))%portCount)
		if listener, refused := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host), Port: port}); refused == nil {
			ports, err = append(ports, port), errors.Join(err, listener.Close())
		} else if busy++; busy == portCount {
			return nil, fmt.Errorf("no port is free: %w", refused)
		}
	}
	return ports, err
}

package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Our ports are below those that the system hands out by itself, so no other listener or connection gets one before its
// server has started. A port is reserved against other tests by listening on its twin, portCount higher.
const (
	firstPort = 10_000
	portCount = 10_000
)

// reservations keeps the twins open until the process ends.
var reservations sync.Map

// FreeAddress returns a loopback address on which nothing listens, and which no other test is given.
func FreeAddress() string {
	for range portCount {
		port := firstPort + rand.IntN(portCount)
		twin, err := net.Listen("tcp", loopback(port+portCount))
		if err != nil {
			continue
		}
		reservations.Store(port, twin)
		probe, err := net.Listen("tcp", loopback(port))
		if err == nil {
			_ = probe.Close()
			return loopback(port)
		}
	}
	panic("no port is free on loopback")
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

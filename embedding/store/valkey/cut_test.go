package valkey_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

// proxy forwards connections to a server until it has passed a number of scripts,
// which is what every stage of a commit sends. Then it drops all traffic.
type proxy struct {
	net.Listener
	scripts atomic.Int64 // left to pass
	running sync.WaitGroup
}

func startProxy(t *testing.T, server string, scripts int) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &proxy{Listener: listener}
	p.scripts.Store(int64(scripts))
	p.running.Go(func() {
		for {
			down, err := listener.Accept()
			if err != nil {
				return
			}
			up, err := net.Dial("tcp", server)
			if err != nil {
				_ = down.Close()
				continue
			}
			p.running.Go(func() { _, _ = io.Copy(meter{p, up}, down); _ = up.(*net.TCPConn).CloseWrite() })
			p.running.Go(func() { _, _ = io.Copy(down, up); _, _ = down.Close(), up.Close() })
		}
	})
	return p
}

// stop returns once the server has seen every connection end.
func (p *proxy) stop() {
	_ = p.Close()
	p.running.Wait()
}

type meter struct {
	*proxy
	to io.Writer
}

func (m meter) Write(data []byte) (int, error) {
	if m.scripts.Add(-int64(bytes.Count(data, []byte("#!lua")))) < 0 {
		return 0, errors.New("cut")
	}
	return m.to.Write(data)
}

// TestCutAtEveryStage loses the network at each stage of opening, setting and
// committing in turn, including between the pages that a commit moves.
func TestCutAtEveryStage(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	outcomes := map[int]int{}
	for scripts := 0; ; scripts++ {
		name := newName()
		require.NoError(t, midStep(t, server.URL()+name).Close())

		p := startProxy(t, server.Address, scripts)
		s, err := valkey.Open(t.Context(), "valkey://"+p.Addr().String()+name+"&retries=0")
		if err == nil {
			err = commitStep(t.Context(), s, 2)
			require.NoError(t, s.Close())
		}
		p.stop()

		step := stepOf(t, server.URL()+name)
		require.Empty(t, keysLike(t, server, "*pending*"))
		if err == nil {
			require.Equal(t, 2, step)
			break
		}
		require.ErrorIs(t, err, store.ErrUnavailable)
		outcomes[step]++
	}
	require.Len(t, outcomes, 2)
	require.GreaterOrEqual(t, outcomes[1], 3, "cuts before the root changed")
	require.GreaterOrEqual(t, outcomes[2], 2, "cuts while rows were moving")
}

package house

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// Listen serves each connection to a socket in a goroutine, until the house
// closes. serve must return when its context ends.
func (h *House) Listen(path string, serve func(context.Context, net.Conn)) error {
	listener, err := h.bind(path)
	if err != nil {
		return fmt.Errorf("listen on %s: %w", path, err)
	}
	h.running.Go(func() {
		<-h.ctx.Done()
		_ = errors.Join(os.Remove(path), listener.Close())
	})
	h.accept(listener, serve, new(atomic.Int32))
	return nil
}

// accept starts a goroutine that serves each connection itself, having made sure
// that another is accepting. A hook is then answered with no hand-over, and on a
// stack that has already grown to what SQLite needs.
func (h *House) accept(listener net.Listener, serve func(context.Context, net.Conn), accepting *atomic.Int32) {
	const spare = 2
	accepting.Add(1)
	h.running.Go(func() {
		for h.ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil {
				if h.ctx.Err() == nil {
					h.report(fmt.Errorf("accept a caller: %w", err))
					time.Sleep(100 * time.Millisecond) // out of descriptors, most likely
				}
				continue
			}
			if accepting.Add(-1) == 0 {
				h.accept(listener, serve, accepting)
			}
			serve(h.ctx, conn)
			_ = conn.Close()
			if accepting.Load() >= spare {
				return
			}
			accepting.Add(1)
		}
	})
}

// bind renames the socket into place, so that it answers from the moment it can
// be seen. That also replaces the socket of a process that was killed.
func (h *House) bind(path string) (net.Listener, error) {
	if _, err := h.Home.SocketDir(); err != nil {
		return nil, err
	}
	fresh := path + ".new"
	if err := os.RemoveAll(fresh); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fresh})
	if err != nil {
		return nil, err
	}
	if err := os.Rename(fresh, path); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/version"
)

// methodHello is a notification with which the bridge describes its end. The
// socket is plain MCP otherwise, and works without it.
const methodHello mcp.MCPMethod = "notifications/gatehouse/hello"

type hello struct {
	Version string             `json:"version"`
	Dir     string             `json:"dir"`
	Client  mcp.Implementation `json:"client"`
}

// ServeLocal serves one connection to the console's socket, as the local
// principal, until the client leaves or ctx ends. Calls that have already
// succeeded are still answered; those that were waiting are not.
func (s *Server) ServeLocal(ctx context.Context, conn net.Conn) {
	defer s.services.Roster.Join()()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ss, err := startSession(ctx, s.mcp, conn)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	})
	defer ss.running.Wait()
	defer cancel()

	project := ""
	for in := bufio.NewReaderSize(conn, readSize); ; {
		line, err := readMessage(in)
		if big, ok := errors.AsType[*oversized](err); ok {
			ss.refuse(json.RawMessage(big.id), big)
			continue
		}
		if err != nil {
			return
		}
		e := peek(line)
		if e.method != methodHello {
			ss.handle(caller.NewContext(ctx, caller.Caller{Principal: caller.Local, Project: project}), e, line)
			continue
		}
		var greeting notification[hello]
		if json.Unmarshal(line, &greeting) != nil {
			return
		}
		project = greeting.Params.Dir
		ss.SetClientInfo(greeting.Params.Client)
		if version.OlderThan(greeting.Params.Version) {
			s.services.Roster.SawUpgrade(greeting.Params.Version)
		}
	}
}

package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/gate"
)

const (
	progressEvery = 15 * time.Second
	// progressAtMost keeps a tiny interval_ms from flooding the client.
	progressAtMost = time.Second
)

// patience is how long the named client is known to bear a tool call.
func patience(client string) time.Duration {
	switch {
	case client == "claude-code":
		return 110 * time.Second // it moves a call to the background at 120 s
	case strings.HasPrefix(client, "codex"):
		return 280 * time.Second // it gives up at 300 s
	case strings.HasPrefix(client, "gemini-cli"):
		return 570 * time.Second // it gives up at 600 s
	}
	return 50 * time.Second
}

// await waits on a request, and reports progress at the start and then at each interval.
func await(ctx context.Context, s Services, r gate.Request, timeout, interval time.Duration) (_ gate.Request, err error) {
	deadline := time.Now().Add(timeout)
	for left := timeout; left > 0 && r.WithReviewer(); left = time.Until(deadline) {
		callFrom(ctx).progress(time.Since(r.OpenedAt.Time).Seconds(), fmt.Sprintf("Waiting for a decision in gatehouse (%s)", r.Thread))
		if r, err = s.Gate.Await(ctx, r, min(left, max(interval, progressAtMost))); err != nil {
			break
		}
	}
	return r, err
}

package claude

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"testing"
)

// A Result is one tool result as the model received it.
type Result struct {
	Text    string // several text blocks are joined by newlines
	IsError bool
}

// A Turn is a call of Tool with Input or, if Tool is empty, the closing Text.
type Turn struct {
	Tool  string
	Input any // marshals to a JSON object; nil means no arguments
	Text  string
}

// A Script chooses the model's next turn from all the tool results so far in a
// conversation. It may block. It runs outside the test's goroutine, so it must
// not call t.Fatal, and is asked again if the client repeats a request.
type Script func(results []Result) Turn

// model serves the part of the Anthropic Messages API that Claude Code uses.
type model struct {
	t      testing.TB
	script Script

	mu   sync.Mutex
	last request
}

func (m *model) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.serveMessages)
	mux.HandleFunc("POST /v1/messages/count_tokens", serveTokenCount)
	return mux
}

func (m *model) latest() request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

func (m *model) serveMessages(w http.ResponseWriter, r *http.Request) {
	stream, err := m.answer(r)
	if err != nil {
		m.t.Errorf("scripted model: %v", err)
		// The client would retry a 5xx or a dropped connection for minutes.
		http.Error(w, "the test's script failed", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	// A client that hung up was stopped by its test.
	_, _ = w.Write(stream)
}

func (m *model) answer(r *http.Request) (stream []byte, err error) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		return nil, fmt.Errorf("read request: %w", err)
	}
	// Requests with no tools are the client's own errands, such as a title.
	if len(req.Tools) == 0 {
		return events(req.Model, Turn{Text: "ok"})
	}
	m.mu.Lock()
	m.last = req
	m.mu.Unlock()

	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("script panicked on %+v: %v\n%s", req.results(), p, debug.Stack())
		}
	}()
	return events(req.Model, m.script(req.results()))
}

// serveTokenCount gives the estimate by which the client limits a result's size.
func serveTokenCount(w http.ResponseWriter, r *http.Request) {
	const bytesPerToken = 4
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"input_tokens":%d}`, r.ContentLength/bytesPerToken)
}

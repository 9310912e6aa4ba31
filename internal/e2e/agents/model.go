package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// A conversation is what the model needs from a request.
type conversation struct {
	results []Result
	tools   []string
	// request is all that the model was sent, as JSON.
	request string
}

// An api is one vendor's wire format.
type api interface {
	read(request gjson.Result) conversation
	// events returns turn as the events of one streamed reply.
	events(request gjson.Result, turn Turn) ([]object, error)
}

// model plays a script over the parts of three APIs that the clients use.
type model struct {
	t      testing.TB
	script Script

	mu   sync.Mutex
	last conversation
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
		http.NotFound(w, r)
	case path == "/v1/messages":
		m.serve(w, r, anthropicAPI{}, stream)
	case path == "/v1/responses":
		m.serve(w, r, openAIAPI{}, stream)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		m.serve(w, r, geminiAPI{}, stream)
	case strings.HasSuffix(path, ":generateContent"):
		m.serve(w, r, geminiAPI{}, whole)
	case path == "/v1/messages/count_tokens", strings.HasSuffix(path, ":countTokens"):
		serveTokenCount(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (m *model) latest() conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

// An encoding turns a reply's events into a response.
type encoding func(events []object) (contentType string, body []byte, err error)

func (m *model) serve(w http.ResponseWriter, r *http.Request, wire api, encode encoding) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return // a client that hung up was stopped by its test
	}
	events, err := m.answer(wire, gjson.ParseBytes(request))
	if err != nil {
		m.fail(w, err)
		return
	}
	contentType, body, err := encode(events)
	if err != nil {
		m.fail(w, err)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(body)
}

func (m *model) fail(w http.ResponseWriter, err error) {
	m.t.Errorf("scripted model: %v", err)
	// A client would retry a 5xx or a dropped connection for minutes.
	http.Error(w, "the test's script failed", http.StatusBadRequest)
}

func (m *model) answer(wire api, request gjson.Result) (events []object, err error) {
	now := wire.read(request)
	// Requests with no tools are the client's own errands, such as a title.
	if len(now.tools) == 0 {
		return wire.events(request, Turn{Text: "ok"})
	}
	m.mu.Lock()
	m.last, m.last.request = now, request.Raw
	m.mu.Unlock()

	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("script panicked on %+v: %v\n%s", now.results, p, debug.Stack())
		}
	}()
	return wire.events(request, m.script(now.results))
}

func stream(events []object) (contentType string, body []byte, err error) {
	var out bytes.Buffer
	for _, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return "", nil, err
		}
		if name, ok := event["type"]; ok {
			fmt.Fprintf(&out, "event: %s\n", name)
		}
		fmt.Fprintf(&out, "data: %s\n\n", data)
	}
	return "text/event-stream", out.Bytes(), nil
}

// whole suits an API whose one event is the entire reply.
func whole(events []object) (contentType string, body []byte, err error) {
	body, err = json.Marshal(events[0])
	return "application/json", body, err
}

// serveTokenCount gives the estimate by which a client limits a result's size.
func serveTokenCount(w http.ResponseWriter, r *http.Request) {
	const bytesPerToken = 4
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"input_tokens":%d,"totalTokens":%[1]d}`, r.ContentLength/bytesPerToken)
}

// textOf reads content that is either a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	return strings.Join(stringsOf(content.Get("#.text")), "\n")
}

func stringsOf(list gjson.Result) (values []string) {
	for _, value := range list.Array() {
		values = append(values, value.String())
	}
	return values
}

// Package hookwire is how a hook process talks to the console. The relay is
// little more than this package, so it imports nothing large, and not net, which
// would link the C library.
package hookwire

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

// MaxPayload is the size limit of what a host sends to a hook.
const MaxPayload = 32 << 20

// MaxHold is the longest that a call is held. Hooks are installed with a longer
// timeout, because most hosts run the tool when a hook times out.
const MaxHold = 23 * time.Hour

// ErrHostGone means that nobody is left to read the reply.
var ErrHostGone = errors.New("the host has gone")

// Variables are the parts of a hook's environment that the console is told. The
// rest is never passed on, since it holds the host's own API key.
var Variables = []string{
	"HOME", "XDG_CONFIG_HOME", "TMUX", "TMUX_PANE",
	"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ATTENDED",
	"CODEX_HOME", "GEMINI_CLI_HOME", "GEMINI_PROJECT_DIR",
}

// Parent is the name under which Env has the process that started the hook.
const Parent = "PPID"

// Request is one start of a hook.
type Request struct {
	Host string
	// Env holds NAME=value for each of Variables that is set.
	Env []string
	// Payload is cut one byte past MaxPayload.
	Payload []byte
}

// NewRequest reads a host's payload to its end.
func NewRequest(host string, getenv func(string) string, payload io.Reader) (Request, error) {
	r := Request{Host: host, Env: []string{Parent + "=" + strconv.Itoa(os.Getppid())}}
	for _, name := range Variables {
		if value := getenv(name); value != "" {
			r.Env = append(r.Env, name+"="+value)
		}
	}
	var err error
	if r.Payload, err = io.ReadAll(io.LimitReader(payload, MaxPayload+1)); len(r.Payload) > MaxPayload {
		_, err = io.Copy(io.Discard, payload) // a host may take a broken pipe for a crash
	}
	return r, err
}

// Getenv returns a variable of the hook's environment.
func (r Request) Getenv(name string) string {
	for _, entry := range r.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Reply is what the hook prints and how it exits.
type Reply struct {
	// Output goes to standard output if Code is 0, and otherwise to standard error.
	Output []byte
	Code   byte
}

// Print writes the reply and returns the exit code.
func (r Reply) Print(stdout, stderr io.Writer) int {
	if r.Code != 0 {
		stdout = stderr
	}
	if _, err := stdout.Write(r.Output); err != nil && r.Code == 0 {
		return 1
	}
	return int(r.Code)
}

// A frame is a tag, a length of four bytes and a body. A console that does not
// know a tag hangs up, and the hook then does the work itself.
const (
	tagHeader  = '1'
	tagPayload = 'P'
	tagHolding = 'H'
	tagReply   = 'R'
)

func frame(to []byte, tag byte, body []byte) []byte {
	n := len(body)
	return append(append(to, tag, byte(n>>24), byte(n>>16), byte(n>>8), byte(n)), body...)
}

var errFrame = errors.New("unexpected message on the hook socket")

func readFrame(r io.Reader) (tag byte, body []byte, err error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	n := uint(head[1])<<24 | uint(head[2])<<16 | uint(head[3])<<8 | uint(head[4])
	if n > 2*MaxPayload {
		return 0, nil, errFrame
	}
	body = make([]byte, n)
	_, err = io.ReadFull(r, body)
	return head[0], body, err
}

func (r Request) encode() []byte {
	header := strings.Join(append([]string{r.Host}, r.Env...), "\x00")
	return frame(frame(make([]byte, 0, len(header)+len(r.Payload)+10), tagHeader, []byte(header)), tagPayload, r.Payload)
}

// ReadRequest is the console's end of Conn.Ask.
func ReadRequest(from io.Reader) (Request, error) {
	tag, header, err := readFrame(from)
	if err != nil || tag != tagHeader {
		return Request{}, errFrame
	}
	tag, payload, err := readFrame(from)
	if err != nil || tag != tagPayload {
		return Request{}, errFrame
	}
	fields := strings.Split(string(header), "\x00")
	return Request{fields[0], fields[1:], payload}, nil
}

// WriteHolding tells the hook that its reply will wait for a person.
func WriteHolding(to io.Writer) error {
	_, err := to.Write(frame(nil, tagHolding, nil))
	return err
}

// WriteReply ends the exchange.
func WriteReply(to io.Writer, r Reply) error {
	_, err := to.Write(frame(nil, tagReply, append([]byte{r.Code}, r.Output...)))
	return err
}

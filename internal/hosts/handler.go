package hosts

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// HoldTimeout is how long a host lets the hook hold a call. Codex and Gemini CLI
// run the tool when it passes, so the hook has to answer before then.
const HoldTimeout = 24 * time.Hour

const (
	noticeTimeout  = 10 * time.Second
	closingTimeout = 3 * time.Second // the most that Codex permits
)

// heldMessage also flashes up for calls that are not held.
const heldMessage = "Checking with gatehouse; if this stays, answer in the gatehouse console"

// A role is what the hook may do about an event.
type role int

const (
	notice  role = iota // it records, and never blocks
	closing             // a notice while the host exits
	prompt              // it may answer the host's own prompt
	guard               // it decides a call, which must not run if it fails
)

type event struct {
	name string
	role role
}

func (e event) timeout() time.Duration {
	switch e.role {
	case prompt, guard:
		return HoldTimeout
	case closing:
		return closingTimeout
	default:
		return noticeTimeout
	}
}

func (e event) statusMessage() string {
	if e.timeout() == HoldTimeout {
		return heldMessage
	}
	return ""
}

// A handler is one hook as it is written. Each host uses some of the fields.
type handler struct {
	Name          string   `json:"name,omitzero"`
	Type          string   `json:"type"`
	Command       string   `json:"command"`
	Args          []string `json:"args,omitzero"`
	Timeout       int64    `json:"timeout"`
	OnFailure     string   `json:"onFailure,omitzero"`
	StatusMessage string   `json:"statusMessage,omitzero"`
}

// is reports whether entry says the same and no more, however it is laid out.
func (h handler) is(entry gjson.Result) bool {
	var got handler
	return json.Unmarshal([]byte(entry.Raw), &got, json.RejectUnknownMembers(true)) == nil && reflect.DeepEqual(got, h)
}

// Codex and Gemini CLI take exit 2 with a reason as a refusal, of a prompt or of
// the end of a turn as well as of a call, and exit 1 as a warning. These endings
// turn any failure into the one that suits the event. The inner shell spares us
// a command group, which fish spells differently.
const (
	orBlock = ` || /bin/sh -c 'echo "gatehouse could not check this call, so it was blocked. Ask the user to run: gatehouse doctor" >&2; exit 2'`
	orWarn  = ` || exit 1`
)

// shellLine spells words for a host that runs its hooks through a shell.
func shellLine(e event, words []string) (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("hooks: gatehouse can only write these for a Unix shell; run the host and gatehouse in WSL")
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("hooks: %q cannot be written for a shell; move it to a path without control characters", word)
		}
	}
	if e.role == guard {
		return strings.Join(quoted, " ") + orBlock, nil
	}
	return strings.Join(quoted, " ") + orWarn, nil
}

// wordsOf returns the program and arguments that a handler starts, or nothing
// if it does more than run one command and deal with its failure.
func wordsOf(entry gjson.Result) []string {
	command := entry.Get("command").Str
	if args := entry.Get("args"); args.IsArray() {
		words := []string{command}
		for _, arg := range args.Array() {
			words = append(words, arg.Str)
		}
		return words
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) != 1 {
		return nil
	}
	first := script.Stmts[0].Cmd
	if list, ok := first.(*syntax.BinaryCmd); ok && list.Op == syntax.OrStmt {
		first = list.X.Cmd
	}
	call, ok := first.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	// With these settings nothing is run and no folder is read.
	words, err := expand.Fields(&expand.Config{ProcSubst: refuseSubstitution}, call.Args...)
	if err != nil {
		return nil
	}
	return words
}

func refuseSubstitution(*syntax.ProcSubst) (string, error) {
	return "", errors.ErrUnsupported
}

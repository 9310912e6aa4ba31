package agents

// A Script chooses the model's next turn from all the tool results so far in a
// conversation. It may block. It runs outside the test's goroutine, so it must
// not call t.Fatal, and is asked again if the client repeats a request.
type Script func(results []Result) Turn

// A Result is one tool result as the model received it.
type Result struct {
	Text    string // several text blocks are joined by newlines
	IsError bool   // never set for Codex, whose API has no such mark
}

// A Turn is a call of Tool with Input, several calls at once, or else the
// closing Text.
type Turn struct {
	Tool      string
	Namespace string // of an MCP tool in Codex; see Client.MCP
	Input     any    // Freeform, or what marshals to a JSON object; nil means no arguments
	Parallel  []Turn // each a call, and each with its own Result
	Text      string
}

// Freeform is the input of a Codex tool that takes plain text, as apply_patch does.
type Freeform string

// calls returns the turn's tool calls, each with an input.
func (t Turn) calls() []Turn {
	var calls []Turn
	if t.Tool != "" {
		if t.Input == nil {
			t.Input = object{}
		}
		calls = append(calls, t)
	}
	for _, other := range t.Parallel {
		calls = append(calls, other.calls()...)
	}
	return calls
}

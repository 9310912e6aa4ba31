package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"
)

// coder is a scripted coding session. It starts the real hook with the events
// that Claude Code would send, and runs no tool.
type coder struct {
	script
	stage    Stage
	id, dir  string
	lastCall int
}

func (s Stage) newCoder(ctx context.Context, project, branch string, files map[string]string) (*coder, error) {
	c := &coder{script: script{ctx: ctx}, stage: s, id: project + "-" + branch, dir: filepath.Join(s.dir, project)}
	files[".git/HEAD"] = "ref: refs/heads/" + branch + "\n"
	for name, text := range files {
		path := filepath.Join(c.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *coder) hook(event string, fields object) (reply gjson.Result) {
	if c.err != nil {
		return reply
	}
	message := object{"hook_event_name": event, "session_id": c.id, "cwd": c.dir, "permission_mode": "default"}
	maps.Copy(message, fields)
	input, _ := json.Marshal(message)
	cmd := exec.CommandContext(c.ctx, c.stage.program, "hook", "claude")
	cmd.Env, cmd.Stdin = c.stage.environment(), bytes.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		c.err = fmt.Errorf("run the hook: %w", err)
	}
	return gjson.GetBytes(out, "hookSpecificOutput")
}

func (c *coder) prompt(text string) { c.hook("UserPromptSubmit", object{"prompt": text}) }

func (c *coder) stop(text string) {
	c.hook("Stop", object{"last_assistant_message": text})
	c.pause(between)
}

// use takes a tool call through the hooks as the host would, and reports whether it ran.
func (c *coder) use(tool string, input object, output string) bool {
	c.lastCall++
	id := fmt.Sprint("call-", c.lastCall)
	reply := c.hook("PreToolUse", object{"tool_name": tool, "tool_input": input, "tool_use_id": id})
	verdict, edited := reply.Get("permissionDecision").Str, reply.Get("updatedInput")
	if verdict == "" || verdict == "ask" {
		reply = c.hook("PermissionRequest", object{"tool_name": tool, "tool_input": input})
		verdict, edited = reply.Get("decision.behavior").Str, reply.Get("decision.updatedInput")
	}
	c.pause(150 * time.Millisecond)
	if verdict == "allow" {
		ran := any(input)
		if edited.Exists() {
			ran = json.RawMessage(edited.Raw)
		}
		c.hook("PostToolUse", object{"tool_name": tool, "tool_input": ran, "tool_use_id": id, "tool_response": output})
	}
	c.hook("PostToolBatch", object{"tool_calls": []object{{"tool_use_id": id}}})
	return verdict == "allow"
}

func (c *coder) run(command, description, output string) bool {
	return c.use("Bash", object{"command": command, "description": description}, output)
}

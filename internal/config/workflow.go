package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// EnvWorkflow names the workflow that a caller's own variables describe.
const EnvWorkflow = "stack_ai_workflow"

// Workflow is a Stack AI workflow that is offered as a tool: one [[workflow]] of config.toml.
type Workflow struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	OrgID       string `toml:"org_id"`
	ProjectID   string `toml:"project_id"`
	// Key names the secret that holds the API key.
	Key string `toml:"key"`
	// UserID is empty for the caller's name, and URL for the hosted service.
	UserID string `toml:"user_id"`
	URL    string `toml:"url"`
	// Version is 0 for the latest that is published.
	Version int      `toml:"version"`
	Stream  bool     `toml:"stream"`
	Timeout Duration `toml:"timeout"`
	// Documents is the node that takes files.
	Documents string  `toml:"documents"`
	Inputs    []Input `toml:"inputs"`
}

// Workflow returns the workflow of a name in any letter case.
func (c Config) Workflow(name string) (Workflow, bool) {
	if i := slices.IndexFunc(c.Workflows, workflowNamed(name)); i >= 0 {
		return c.Workflows[i], true
	}
	return Workflow{}, false
}

// Keys describes the workflow's key as something to connect. Workflows with one key share it.
func (w Workflow) Keys() App {
	return App{Name: "workflow:" + w.Key, Title: "Stack AI", Needs: []string{w.Key}}
}

func workflowNamed(name string) func(Workflow) bool {
	return func(w Workflow) bool { return strings.EqualFold(w.Name, name) }
}

// WithDefaults fills in what was left out. Inputs that are empty but not nil
// stay so, since a workflow may take none.
func (w Workflow) WithDefaults() Workflow {
	w.OrgID, w.ProjectID = strings.TrimSpace(w.OrgID), strings.TrimSpace(w.ProjectID)
	w.Key, w.Documents = cmp.Or(w.Key, "STACK_API_KEY"), cmp.Or(strings.ToLower(w.Documents), "doc-0")
	w.Timeout = cmp.Or(w.Timeout, Duration{10 * time.Minute})
	if w.Inputs = slices.Clone(w.Inputs); w.Inputs == nil {
		w.Inputs = []Input{{Name: "input", Description: "The text to give the workflow", Required: true}}
	}
	for i, in := range w.Inputs {
		w.Inputs[i].To = cmp.Or(strings.ToLower(in.To), fmt.Sprint("in-", i))
	}
	return w
}

// IsToolName reports whether model APIs take a name for a tool or an argument.
func IsToolName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// isBuiltInTool reports whether a name is, or may become, that of a tool of gatehouse's own.
func isBuiltInTool(name string) bool {
	family, _, hasFamily := strings.Cut(strings.ToLower(name), "_")
	return strings.EqualFold(name, EnvWorkflow) ||
		hasFamily && slices.Contains([]string{"stacksona", "stackstart", "stacklink", "gatehouse"}, family)
}

// MayNameWorkflow reports whether a tool of this name could be a workflow.
func MayNameWorkflow(name string) bool {
	return IsToolName(name) && (name == EnvWorkflow || !isBuiltInTool(name))
}

// fault returns the path, within the workflow's table, of the first thing that is wrong.
func (w Workflow) fault(earlier []Workflow) (path []any, cause string) {
	if key, cause := w.ownFault(earlier); cause != "" {
		return []any{key}, cause
	}
	for i, in := range w.Inputs {
		if key, cause := in.fault(w.Inputs[:i]); cause != "" {
			return []any{"inputs", i, key}, cause
		}
	}
	return nil, ""
}

func (w Workflow) ownFault(earlier []Workflow) (key, cause string) {
	const whereIDs = "a workflow needs %q: it is the %s id in the API address under Export in Stack AI"
	switch {
	case !IsToolName(w.Name) || strings.Contains(w.Name, "__"):
		return "name", `a workflow needs a "name" for its tool: up to 64 letters, digits, dashes and single underscores`
	case isBuiltInTool(w.Name):
		return "name", fmt.Sprintf("names such as %q are kept for gatehouse's own tools: choose another", w.Name)
	case slices.ContainsFunc(earlier, workflowNamed(w.Name)):
		return "name", fmt.Sprintf("another workflow is already named %q", w.Name)
	case w.OrgID == "" || strings.Contains(w.OrgID, "/"):
		return "org_id", fmt.Sprintf(whereIDs, "org_id", "first")
	case w.ProjectID == "" || strings.Contains(w.ProjectID, "/"):
		return "project_id", fmt.Sprintf(whereIDs, "project_id", "second")
	case w.URL != "" && urlFault(w.URL, true) != "":
		return "url", urlFault(w.URL, true)
	case w.Version < 0:
		return "version", "version must be 1 or more: leave it out for the latest"
	case !nodeID.MatchString(w.Documents):
		return "documents", `"documents" is the id of the node that takes files, such as doc-0`
	}
	return "key", secretsFault(w.Key)
}

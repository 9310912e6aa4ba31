package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/tui/keys"
)

const root = "../.."

// A request can be decided only through a gate.Desk, and only gate.Open makes one.
func TestOnlyTheConsoleIsHandedTheDesk(t *testing.T) {
	desk := regexp.MustCompile(`gate\.Desk\b|gate\.Open\(|\.Gate\.(Approve|Deny|Suggest)\(|desks\.Gate\b`)
	var users []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if dir, _ := filepath.Rel(root, filepath.Dir(path)); desk.Match(source) && !slices.Contains(users, dir) {
			users = append(users, dir)
		}
		return err
	})
	if slices.Sort(users); err != nil || !slices.Equal(users, []string{"internal/house", "tui", "tui/inbox"}) {
		t.Errorf("the desk is used by %v (%v)", users, err)
	}
}

func TestGeneratedToolSchemasAndReference(t *testing.T) {
	tools := rig.New(t).Agent(rig.Legacy).Send("tools/list", "").Reply().Get("result.tools").Array()
	var doc strings.Builder
	for _, tool := range tools {
		name := tool.Get("name").Str
		golden(t, "testdata/tools/"+name+".json", tool.Get("@pretty").Raw)
		fmt.Fprintf(&doc, "\n### `%s`\n\n%s\n\n| Argument | Type | Meaning |\n|---|---|---|\n", name, tool.Get("description"))
		tool.Get("inputSchema.properties").ForEach(func(argument, schema gjson.Result) bool {
			kind := schema.Get("type").Str
			if values := schema.Get("enum"); values.Exists() {
				kind = strings.NewReplacer(`"`, "`", ",", ", ", "[", "", "]", "").Replace(values.Raw)
			} else if schema.Get("anyOf").Exists() {
				kind = "list of strings, or one"
			}
			if strings.Contains(tool.Get("inputSchema.required").Raw, argument.Raw) {
				kind += ", required"
			}
			fmt.Fprintf(&doc, "| `%s` | %s | %s |\n", argument.Str, kind, schema.Get("description"))
			return true
		})
	}
	generated(t, "tools.md", doc.String())
}

func TestGeneratedKeyReference(t *testing.T) {
	doc := "\n| Where | Key | Does |\n|---|---|---|\n"
	for _, group := range keys.Groups() {
		for _, b := range group.Bindings {
			doc += fmt.Sprintf("| %s | `%s` | %s |\n", group.Title, b.Label, b.Help)
			group.Title = ""
		}
	}
	generated(t, "console.md", doc)
}

// generated checks the end of a page of the manual.
func generated(t *testing.T, page, text string) {
	const marker = "<!-- The rest of this page is generated. -->\n"
	path := filepath.Join(root, "docs", page)
	have, _ := os.ReadFile(path)
	written, _, _ := strings.Cut(strings.ReplaceAll(string(have), "\r\n", "\n"), marker)
	golden(t, path, written+marker+text)
}

func TestTheRulesInTheDocsLoad(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	examples := 0
	for _, page := range append(pages, root+"/README.md") {
		text, _ := os.ReadFile(page)
		for _, block := range regexp.MustCompile("(?s)```toml\r?\n(\\[\\[rule\\]\\].*?)```").FindAllSubmatch(text, -1) {
			examples++
			if _, err := policy.Parse(string(block[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if examples == 0 {
		t.Error("the docs have no example of a rule")
	}
}

package config

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Lines holds, for each table of an array, the line of each of its keys.
type Lines []map[string]int

// TableLines finds the [[name]] tables in valid TOML, so that a fault found
// after decoding can still name its line.
func TableLines(text, name string) Lines {
	var lines Lines
	var p unstable.Parser
	p.Reset([]byte(text))
	line, counted := 1, 0
	for p.NextExpression() {
		node := p.Expression()
		keys := node.Key()
		keys.Next()
		key, offset := strings.ToLower(string(keys.Node().Data)), int(keys.Node().Raw.Offset)
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		switch {
		case key == name && (keys.IsLast() || len(lines) == 0):
			lines = append(lines, map[string]int{"": line})
		case len(lines) > 0 && node.Kind == unstable.KeyValue:
			lines[len(lines)-1][key] = line
		}
	}
	return lines
}

// Of returns the line of a key in the given table, or else the table's own.
// Tables written inline all have the line of their array.
func (l Lines) Of(table int, key string) int {
	keys := l[min(table, len(l)-1)]
	return max(keys[key], keys[""])
}

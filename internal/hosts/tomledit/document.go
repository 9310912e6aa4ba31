// Package tomledit changes keys of a TOML file that belongs to someone else.
//
// Every byte outside the changed key is kept, whether its table is written with
// a header, with dotted keys or inline. Paths do not reach into arrays.
package tomledit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"
)

const byteOrderMark = "\uFEFF"

// A Document is the text of one TOML file. Edits return a new Document.
type Document struct {
	head, text string // head is a byte-order mark, or empty
	values     map[string]any
	items      []item
}

// An item is a table's header or a key with its value.
type item struct {
	path     []string
	scope    int  // how much of path the enclosing table supplies
	header   bool // otherwise a key
	inline   bool // a key inside braces
	from, to int
	value    int // where a key's value starts
}

// Parse checks text. An error starts with the line at fault, where it is known.
func Parse(text string) (Document, error) {
	rest := strings.TrimPrefix(text, byteOrderMark)
	d := Document{head: text[:len(text)-len(rest)], text: rest}
	if err := toml.Unmarshal([]byte(rest), &d.values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return Document{}, fmt.Errorf("line %d: invalid %w", line, err)
		}
		return Document{}, fmt.Errorf("invalid %w", err)
	}

	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(rest)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			d.addKey(node, table, item{})
			continue
		}
		var from, to int
		table, from, to = keyOf(node)
		d.items = append(d.items, item{path: table, header: true, from: d.lineStart(from), to: to})
	}
	return d, parser.Error()
}

func (d *Document) addKey(node *unstable.Node, table []string, it item) {
	key, from, keyEnd := keyOf(node)
	it.path, it.scope = slices.Concat(table, key), len(table)
	it.from, it.to = from, int(node.Raw.Offset+node.Raw.Length)
	it.value = len(d.text) - len(strings.TrimLeft(d.text[keyEnd:], " \t="))
	d.items = append(d.items, it)
	if value := node.Value(); value.Kind == unstable.InlineTable {
		for children := value.Children(); children.Next(); {
			d.addKey(children.Node(), it.path, item{inline: true})
		}
	}
}

func keyOf(node *unstable.Node) (key []string, from, to int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if key == nil {
			from = int(part.Raw.Offset)
		}
		key, to = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, from, to
}

// String returns the whole text.
func (d Document) String() string {
	return d.head + d.text
}

// Get returns the value at path, as JSON. Its Exists method reports whether
// there is one; a value that JSON cannot hold, such as nan, is null.
func (d Document) Get(path ...string) gjson.Result {
	var value any = d.values
	for _, name := range path {
		table, _ := value.(map[string]any)
		if value = table[name]; value == nil {
			return gjson.Result{}
		}
	}
	text, err := json.Marshal(value)
	if err != nil {
		return gjson.Parse("null")
	}
	return gjson.ParseBytes(text)
}

func (d Document) lineStart(offset int) int {
	return strings.LastIndexByte(d.text[:offset], '\n') + 1
}

// lineEnd returns the offset of the line break, or of the end of the text.
func (d Document) lineEnd(offset int) int {
	if n := strings.IndexAny(d.text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(d.text)
}

func (d Document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

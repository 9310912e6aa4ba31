package jsonedit

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A layout says how to write a member so that it looks like its neighbours.
type layout struct {
	newline string // empty where members share a line
	indent  string // of the member's own line
	step    string // one more level of indentation
	spaced  bool   // a space follows the colon
}

// layoutOf returns the layout of an existing member.
func (d Document) layoutOf(m member) layout {
	l := layout{spaced: true}
	if colon := strings.Index(d.plain[m.start:], `":`); colon >= 0 {
		l.spaced = d.plain[m.start+colon+2] == ' '
	}
	if m.start != m.value.Index {
		l.spaced = d.plain[m.value.Index-1] != ':'
	}
	before := strings.TrimRight(d.plain[:m.start], " \t")
	if strings.HasSuffix(before, "\n") {
		l.newline = newlineIn(d.String())
		l.indent = d.indentAt(m.start)
		l.step = d.step()
	}
	return l
}

// layoutInside returns the layout for the first member of an empty parent, and
// the white space that goes before its closing bracket.
func (d Document) layoutInside(parent gjson.Result) (l layout, closing string) {
	if top := membersOf(d.Get()); len(top) > 0 && !strings.Contains(d.body, "\n") {
		return d.layoutOf(top[0]), ""
	}
	outer := d.indentAt(parent.Index)
	l = layout{newline: newlineIn(d.String()), indent: outer + d.step(), step: d.step(), spaced: true}
	return l, l.newline + outer
}

func newlineIn(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d Document) step() string {
	if top := membersOf(d.Get()); len(top) > 0 {
		return d.indentAt(top[0].start)
	}
	return "  "
}

func (d Document) indentAt(offset int) string {
	line := d.body[strings.LastIndexByte(d.body[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// member returns the text that follows a comma: white space, the key if there
// is one, and the value.
func (l layout) member(key string, value any) (string, error) {
	text, err := l.value(value)
	space := ""
	if l.spaced {
		space = " "
	}
	if key != "" {
		text = key + ":" + space + text
	}
	return cmp.Or(l.newline+l.indent, space) + text, err
}

func (l layout) value(value any) (string, error) {
	options := []json.Options{json.Deterministic(true), allowLoneSurrogates, jsontext.SpaceAfterColon(l.spaced)}
	if l.newline == "" {
		options = append(options, jsontext.SpaceAfterComma(l.spaced))
	} else {
		options = append(options, jsontext.WithIndentPrefix(l.indent), jsontext.WithIndent(l.step))
	}
	text, err := json.Marshal(value, options...)
	return strings.ReplaceAll(string(text), "\n", l.newline), err
}

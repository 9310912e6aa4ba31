package jsonedit

import (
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
	l := layout{spaced: d.body[m.value.Index-1] != ':'}
	before := strings.TrimRight(d.body[:m.key.Index], " \t")
	if strings.HasSuffix(before, "\n") {
		l.newline = newlineIn(d.String())
		l.indent = d.indentAt(m.key.Index)
		l.step = d.step()
	}
	return l
}

// layoutInside returns the layout for the first member of an empty object, and
// the white space that goes before its closing brace.
func (d Document) layoutInside(object gjson.Result) (l layout, closing string) {
	if top := membersOf(d.Get()); len(top) > 0 && !strings.Contains(d.body, "\n") {
		return d.layoutOf(top[0]), ""
	}
	outer := d.indentAt(object.Index)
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
		return d.indentAt(top[0].key.Index)
	}
	return "  "
}

func (d Document) indentAt(offset int) string {
	line := d.body[strings.LastIndexByte(d.body[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// member returns the text that follows a comma: white space, name and value.
func (l layout) member(name string, value any) (string, error) {
	key, err := l.value(name)
	if err != nil {
		return "", err
	}
	text, err := l.value(value)
	if err != nil {
		return "", err
	}
	space := ""
	if l.spaced {
		space = " "
	}
	lead := l.newline + l.indent
	if lead == "" {
		lead = space
	}
	return lead + key + ":" + space + text, nil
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

// Package jsonedit changes members of a JSON file that belongs to someone else.
//
// Every byte outside the changed member is kept: key order, spacing, escapes,
// line ends and a byte-order mark. New text copies the layout around it.
// Paths name object members only, and are taken literally.
package jsonedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const (
	byteOrderMark = "\uFEFF"
	whitespace    = " \t\r\n"
)

// JavaScript writes half a surrogate pair when it cuts a string short, and
// reads it back without complaint.
var allowLoneSurrogates = jsontext.AllowInvalidUTF8(true)

// A Document is the text of one JSON object. Edits return a new Document.
type Document struct {
	head, body, tail string // body runs from the first brace to the last
}

// Empty returns a document with no members.
func Empty() Document {
	return Document{body: "{}", tail: "\n"}
}

// Parse checks text, which may be blank. It refuses duplicate keys, because an
// edit to one of them might not be the one that the file's owner reads.
// An error starts with the line at fault.
func Parse(text string) (Document, error) {
	rest := strings.TrimLeft(strings.TrimPrefix(text, byteOrderMark), whitespace)
	head := text[:len(text)-len(rest)]
	if rest == "" {
		return Document{head: strings.TrimRight(head, whitespace), body: "{}", tail: newlineIn(text)}, nil
	}
	body := strings.TrimRight(rest, whitespace)
	d := Document{head: head, body: body, tail: rest[len(body):]}

	if err := json.Unmarshal([]byte(body), new(jsontext.Value), allowLoneSurrogates); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return Document{}, fmt.Errorf("line %d: invalid JSON: %w", d.line(int(syntax.ByteOffset)), syntax.Err)
		}
		return Document{}, err
	}
	if !d.Get().IsObject() {
		return Document{}, fmt.Errorf("line %d: the top level is not a JSON object", d.line(0))
	}
	return d, nil
}

// String returns the whole text.
func (d Document) String() string {
	return d.head + d.body + d.tail
}

// Get returns the value at path. Its Exists method reports whether there is one.
func (d Document) Get(path ...string) gjson.Result {
	value := gjson.Parse(d.body)
	for _, name := range path {
		members := membersOf(value)
		i := indexOf(members, name)
		if i < 0 {
			return gjson.Result{}
		}
		value = members[i].value
	}
	return value
}

func (d Document) line(offset int) int {
	return 1 + strings.Count(d.head+d.body[:offset], "\n")
}

// A member's Index fields are offsets into the document's body.
type member struct {
	key, value gjson.Result
}

func membersOf(object gjson.Result) []member {
	if !object.IsObject() {
		return nil
	}
	var members []member
	for key, value := range object.ForEach {
		members = append(members, member{key, value})
	}
	return members
}

func indexOf(members []member, name string) int {
	return slices.IndexFunc(members, func(m member) bool { return m.key.Str == name })
}

func end(value gjson.Result) int {
	return value.Index + len(value.Raw)
}

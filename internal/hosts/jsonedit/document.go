// Package jsonedit changes members of a JSON file that belongs to someone else.
//
// Every byte outside the changed member is kept: key order, spacing, escapes,
// comments, line ends and a byte-order mark. New text copies the layout around
// it. Paths are taken literally, and name an array's element by its index.
package jsonedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	plain            string // body, with comments and trailing commas turned to spaces
}

// Parse checks text, which may be blank. It refuses duplicate keys, because an
// edit to one of them might not be the one that the file's owner reads.
// An error starts with the line at fault.
func Parse(text string) (Document, error) {
	return parse(text, text)
}

// parse takes text and its plain form, which has the same length.
func parse(text, plain string) (Document, error) {
	rest := strings.TrimLeft(strings.TrimPrefix(plain, byteOrderMark), whitespace)
	from := len(plain) - len(rest)
	if rest == "" {
		return Document{head: strings.TrimRight(text, whitespace), body: "{}", plain: "{}", tail: newlineIn(text)}, nil
	}
	body := strings.TrimRight(rest, whitespace)
	to := from + len(body)
	d := Document{head: text[:from], body: text[from:to], plain: body, tail: text[to:]}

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
	value := gjson.Parse(d.plain)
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

// A member belongs to an object or an array. Its offsets are into the body.
type member struct {
	name  string
	start int // of the key, if it has one
	value gjson.Result
}

func membersOf(parent gjson.Result) []member {
	if parent.Type != gjson.JSON {
		return nil
	}
	var members []member
	for key, value := range parent.ForEach {
		if parent.IsObject() {
			members = append(members, member{key.Str, key.Index, value})
		} else {
			members = append(members, member{strconv.Itoa(len(members)), value.Index, value})
		}
	}
	return members
}

func indexOf(members []member, name string) int {
	return slices.IndexFunc(members, func(m member) bool { return m.name == name })
}

func end(value gjson.Result) int {
	return value.Index + len(value.Raw)
}

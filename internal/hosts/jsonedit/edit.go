package jsonedit

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Set puts value at path, which must not be empty. A new member goes last in
// its object. Missing or null parents become objects; a parent of any other
// type is an error that starts with its line.
func (d Document) Set(path []string, value any) (Document, error) {
	parentPath, name := path[:len(path)-1], path[len(path)-1]
	parent := d.Get(parentPath...)
	if parent.Type == gjson.Null {
		return d.Set(parentPath, map[string]any{name: value})
	}
	members := membersOf(parent)
	if i := indexOf(members, name); i >= 0 {
		old := members[i]
		text, err := d.layoutOf(old).value(value)
		return d.splice(old.value.Index, end(old.value), text).reread(), err
	}
	if !parent.IsObject() {
		return Document{}, d.wrongType(parentPath, "object")
	}
	key, err := layout{}.value(name)
	if err != nil {
		return Document{}, err
	}
	return d.add(parent, key, value)
}

// Append puts value last in the array at path, which is made if it is missing.
func (d Document) Append(path []string, value any) (Document, error) {
	array := d.Get(path...)
	if array.Type == gjson.Null {
		return d.Set(path, []any{value})
	}
	if !array.IsArray() {
		return Document{}, d.wrongType(path, "array")
	}
	return d.add(array, "", value)
}

func (d Document) wrongType(path []string, want string) error {
	return fmt.Errorf("line %d: %s is not a JSON %s", d.line(d.Get(path...).Index), strings.Join(path, "."), want)
}

// add writes after any comments, which so stay beside what they describe.
func (d Document) add(parent gjson.Result, key string, value any) (Document, error) {
	closer := end(parent) - 1
	at := len(strings.TrimRight(d.body[:closer], whitespace))
	members := membersOf(parent)
	if len(members) == 0 {
		inside, closing := d.layoutInside(parent)
		text, err := inside.member(key, value)
		return d.splice(at, closer, strings.TrimPrefix(text, " ")+closing).reread(), err
	}

	last := members[len(members)-1]
	l := d.layoutOf(last)
	text, err := l.member(key, value)
	if l.newline == "" && strings.Contains(d.body[end(last.value):at], "//") {
		text = newlineIn(d.body) + text
	}
	if d.commaAfter(last) >= 0 {
		return d.splice(at, at, text+",").reread(), err
	}
	return d.splice(at, at, text).splice(end(last.value), end(last.value), ",").reread(), err
}

// Delete removes the member at path, which must not be empty, and any parent
// that this leaves without members or comments. It exactly undoes an addition
// to a parent with other members.
func (d Document) Delete(path []string) Document {
	parentPath, name := path[:len(path)-1], path[len(path)-1]
	parent := d.Get(parentPath...)
	members := membersOf(parent)
	i := indexOf(members, name)
	if i < 0 {
		return d
	}
	m := members[i]
	switch {
	case i > 0 && !d.hasComment(end(members[i-1].value), m.start):
		d = d.splice(end(members[i-1].value), end(m.value), "")
	case i == 0 && len(members) > 1 && !d.hasComment(end(m.value), members[1].start):
		d = d.splice(m.start, members[1].start, "")
	case len(members) > 1 || d.hasComment(parent.Index, m.start) || d.hasComment(end(m.value), end(parent)):
		d = d.deleteAmongComments(members, i)
	case len(parentPath) > 0:
		return d.Delete(parentPath)
	default:
		d = d.splice(parent.Index, end(parent), "{}")
	}
	return d.reread()
}

func (d Document) deleteAmongComments(members []member, i int) Document {
	m := members[i]
	comma := d.commaAfter(m)
	if comma >= 0 {
		d = d.splice(comma, comma+1, "")
	}
	from, to := m.start, end(m.value)
	// The line break before the member may be what ends a comment.
	if rest := strings.TrimLeft(d.body[to:], " \t\r"); strings.HasPrefix(rest, "\n") {
		from = len(strings.TrimRight(d.body[:from], whitespace))
	}
	d = d.splice(from, to, "")
	if comma < 0 && i > 0 {
		comma = d.commaAfter(members[i-1])
		d = d.splice(comma, comma+1, "")
	}
	return d
}

// splice leaves the plain form out of date until reread.
func (d Document) splice(from, to int, text string) Document {
	d.body = d.body[:from] + text + d.body[to:]
	return d
}

func (d Document) reread() Document {
	// Only an edit that has returned an error of its own leaves invalid text.
	d.plain, _ = withoutComments(d.body)
	return d
}

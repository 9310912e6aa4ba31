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
	if !parent.IsObject() {
		return Document{}, fmt.Errorf("line %d: %s is not a JSON object", d.line(parent.Index), strings.Join(parentPath, "."))
	}

	members := membersOf(parent)
	if i := indexOf(members, name); i >= 0 {
		old := members[i]
		text, err := d.layoutOf(old).value(value)
		return d.splice(old.value.Index, end(old.value), text), err
	}
	if len(members) > 0 {
		last := members[len(members)-1]
		text, err := d.layoutOf(last).member(name, value)
		return d.splice(end(last.value), end(last.value), ","+text), err
	}
	inside, closing := d.layoutInside(parent)
	text, err := inside.member(name, value)
	return d.splice(parent.Index, end(parent), "{"+strings.TrimPrefix(text, " ")+closing+"}"), err
}

// Delete removes the member at path, which must not be empty, and any parent
// that this empties. It exactly undoes a Set that added to an object with
// other members.
func (d Document) Delete(path []string) Document {
	parentPath, name := path[:len(path)-1], path[len(path)-1]
	parent := d.Get(parentPath...)
	members := membersOf(parent)
	switch i := indexOf(members, name); {
	case i < 0:
		return d
	case i > 0:
		return d.splice(end(members[i-1].value), end(members[i].value), "")
	case len(members) > 1:
		return d.splice(members[0].key.Index, members[1].key.Index, "")
	case len(parentPath) > 0:
		return d.Delete(parentPath)
	default:
		return d.splice(parent.Index, end(parent), "{}")
	}
}

func (d Document) splice(from, to int, text string) Document {
	d.body = d.body[:from] + text + d.body[to:]
	return d
}

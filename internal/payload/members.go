package payload

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// With returns p with a member set to value, in its old place or else last.
func (p Payload) With(key string, value any) (Payload, error) {
	member := func(name string, raw []byte) string {
		quoted, _ := jsontext.AppendQuote(nil, name)
		return string(quoted) + ":" + string(raw)
	}
	raw, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return Payload{}, err
	}
	var all []string
	found := false
	members(gjson.Parse(p.raw), func(name string, child gjson.Result) {
		if name == key {
			all, found = append(all, member(name, raw)), true
		} else {
			all = append(all, member(name, []byte(child.Raw)))
		}
	})
	if !found {
		all = append(all, member(key, raw))
	}
	return Parse([]byte("{" + strings.Join(all, ",") + "}"))
}

// Without returns p less the named members.
func (p Payload) Without(keys ...string) Payload {
	var kept []string
	gjson.Parse(p.raw).ForEach(func(name, child gjson.Result) bool {
		if !slices.Contains(keys, name.Str) {
			kept = append(kept, name.Raw+":"+child.Raw)
		}
		return true
	})
	return Payload{"{" + strings.Join(kept, ",") + "}"}
}

// Decode reads the payload into v. Names match exactly.
func (p Payload) Decode(v any) error { return json.Unmarshal([]byte(p.String()), v) }

// FirstText returns the first member that is a string with something in it.
func (p Payload) FirstText() (text string, ok bool) {
	gjson.Parse(p.raw).ForEach(func(_, child gjson.Result) bool {
		text = strings.TrimSpace(child.Str)
		return text == ""
	})
	return text, text != ""
}

package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// table writes the rule as Parse reads it.
func (r *Rule) table() string {
	var b strings.Builder
	b.WriteString("[[rule]]\n")
	raw := func(key, value string) { fmt.Fprintf(&b, "%-7s = %s\n", key, value) }
	text := func(key, value string) {
		if value != "" {
			raw(key, quote(value))
		}
	}
	text("name", r.Name)
	text("tool", r.Tool)
	if len(r.When) > 0 {
		raw("when", list(r.When, Condition.inline))
	}
	text("command", r.Command)
	if len(r.Flags) > 0 {
		raw("flags", list(r.Flags, quote))
	}
	if r.Exact {
		raw("exact", "true")
	}
	text("path", r.Path)
	text("access", string(r.Access))
	text("builtin", r.Overrides)
	text("agent", r.Agent)
	text("dir", r.Dir)
	text("session", r.Session)
	text("then", r.Then.String())
	text("reason", r.Reason)
	text("risk", string(r.Risk))
	if !r.Until.IsZero() {
		raw("until", r.Until.Format(time.RFC3339Nano))
	}
	if r.Limit.Count > 0 {
		raw("limit", fmt.Sprintf("{ count = %d, per = %q }", r.Limit.Count, r.Limit.Per))
	}
	return b.String()
}

func (c Condition) inline() string {
	fields := []string{"key = " + quote(c.key)}
	add := func(key string, value any) {
		switch v := value.(type) {
		case string:
			fields = append(fields, key+" = "+quote(v))
		case *string:
			if v != nil {
				fields = append(fields, key+" = "+quote(*v))
			}
		case float64:
			fields = append(fields, key+" = "+strconv.FormatFloat(v, 'g', -1, 64))
		case int64, bool:
			fields = append(fields, fmt.Sprint(key, " = ", v))
		}
	}
	add("min", c.spec.Min)
	add("max", c.spec.Max)
	add("equals", c.spec.Equals)
	add("contains", c.spec.Contains)
	add("regex", c.spec.Regex)
	return "{ " + strings.Join(fields, ", ") + " }"
}

func list[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// quote writes a TOML string in which nothing is hidden from the file's reader.
// Text that is not UTF-8 stays so, for the caller to refuse.
func quote(s string) string {
	if !utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}

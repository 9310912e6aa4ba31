package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Set puts value, which must not be a table, at path, which must name a table
// and a key in words that need no quotes. A new key goes last in its table, and
// a new table last in the file.
func (d Document) Set(path []string, value any) (Document, error) {
	encoded, err := toml.Marshal(map[string]any{"v": value})
	if err != nil {
		return Document{}, err
	}
	from, to, text := d.place(path, strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = ")))
	edited, err := d.splice(from, to, text)
	// Below an array of tables the edit is valid, but sets something else.
	if err != nil || !edited.Get(path...).Exists() {
		return Document{}, fmt.Errorf("%s is not a table that can take the key %s", dotted(path[:len(path)-1]), path[len(path)-1])
	}
	return edited, nil
}

// place returns the replacement that gives path the value.
func (d Document) place(path []string, value string) (from, to int, text string) {
	table, nl := path[:len(path)-1], d.newline()
	if i := slices.IndexFunc(d.items, func(it item) bool { return !it.header && slices.Equal(it.path, path) }); i >= 0 {
		return d.items[i].value, d.items[i].to, value
	}
	pair := func(scope int) string { return dotted(path[scope:]) + " = " + value }

	for _, it := range slices.Backward(d.items) {
		sibling := !it.header && it.scope <= len(table) && hasPrefix(it.path, table)
		eol := d.lineEnd(it.to)
		switch {
		case it.header && slices.Equal(it.path, table):
			return eol, eol, nl + pair(len(table))
		case !it.header && hasPrefix(table, it.path) && d.text[it.value] == '{':
			return d.placeInBraces(it, pair(len(it.path)))
		case sibling && it.inline:
			return it.to, it.to, ", " + pair(it.scope)
		case sibling:
			return eol, eol, nl + d.text[d.lineStart(it.from):it.from] + pair(it.scope)
		}
	}

	text = "[" + dotted(table) + "]" + nl + pair(len(table))
	switch {
	case d.text == "":
		text += nl
	case strings.HasSuffix(d.text, "\n"):
		text = nl + text + nl
	default:
		text = nl + nl + text
	}
	return len(d.text), len(d.text), text
}

func (d Document) placeInBraces(table item, pair string) (from, to int, text string) {
	for _, it := range slices.Backward(d.items) {
		if it.inline && it.scope == len(table.path) && hasPrefix(it.path, table.path) {
			return it.to, it.to, ", " + pair
		}
	}
	return table.value + 1, table.value + 1, pair
}

// Delete removes the key or table at path, with all that it holds. Comments on
// lines of their own stay, since they may describe what follows.
func (d Document) Delete(path []string) Document {
	for _, it := range slices.Backward(d.items) {
		if !hasPrefix(it.path, path) || it.inline && it.scope >= len(path) {
			continue
		}
		from, to := d.extent(it)
		// Going backwards, what is left is always valid.
		if edited, err := d.splice(from, to, ""); err == nil {
			return edited.Delete(path)
		}
	}
	return d
}

// extent returns the text that goes with an item, separators included.
func (d Document) extent(it item) (from, to int) {
	if it.inline {
		if before := strings.TrimRight(d.text[:it.from], " \t"); strings.HasSuffix(before, ",") {
			return len(before) - 1, it.to
		}
		return it.from, len(d.text) - len(strings.TrimLeft(d.text[it.to:], " \t,"))
	}
	nl := d.newline()
	before, to := d.text[:d.lineStart(it.from)], d.lineEnd(it.to)
	if it.header && strings.HasSuffix(before, nl+nl) {
		before = strings.TrimSuffix(before, nl)
	}
	if to == len(d.text) {
		return len(strings.TrimSuffix(before, nl)), to
	}
	return len(before), to + strings.IndexByte(d.text[to:], '\n') + 1
}

func (d Document) splice(from, to int, text string) (Document, error) {
	return Parse(d.head + d.text[:from] + text + d.text[to:])
}

func dotted(path []string) string {
	return strings.Join(path, ".")
}

package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Append returns the text of rules.toml with rules added at its end. A name
// that is missing is made up, and one that is taken gets a number.
func Append(text string, rules Rules) (string, error) {
	existing, err := Parse(text)
	if err != nil {
		return "", err
	}
	taken := map[string]bool{}
	for _, r := range existing {
		taken[r.Name] = true
	}
	for _, r := range rules {
		r.Name = strings.TrimSpace(r.Name)
		base := r.nameOrDefault()
		r.Name = base
		for n := 2; taken[r.Name]; n++ {
			r.Name = fmt.Sprintf("%s %d", base, n)
		}
		taken[r.Name] = true
		table := r.table()
		if !utf8.ValidString(table) {
			return "", fmt.Errorf("rule %q is not valid UTF-8", r.Name)
		}
		if text != "" {
			text = strings.TrimSuffix(text, "\n") + "\n\n"
		}
		text += table
	}
	if _, err := Parse(text); err != nil {
		return "", fmt.Errorf("add the rule: %w", err)
	}
	return text, nil
}

// Remove returns the text of rules.toml without the named rule, the comment
// lines directly above it and the blank line that set it apart.
func Remove(text, name string) (string, error) {
	rules, err := Parse(text)
	if err != nil {
		return "", err
	}
	index := slices.IndexFunc(rules, func(r Rule) bool { return r.Name == name })
	if index < 0 {
		return "", fmt.Errorf("no rule is named %q", name)
	}
	headers, comments := outline(text)
	if len(headers) != len(rules) {
		return "", errors.New("the rules are not written as [[rule]] tables: edit the file by hand")
	}
	lines := slices.Collect(strings.Lines(text))
	blank := func(i int) bool { return strings.TrimSpace(lines[i]) == "" }
	start, end := headers[index], append(headers, len(lines))[index+1]
	for comments[start-1] {
		start--
	}
	for comments[end-1] || blank(end-1) {
		end--
	}
	switch {
	case start > 0 && blank(start-1) && (end == len(lines) || blank(end)):
		start--
	case start == 0 && end < len(lines) && blank(end):
		end++
	}
	return strings.Join(slices.Delete(lines, start, end), ""), nil
}

// outline returns the lines, from 0, of the [[rule]] headers and of whole-line
// comments. It parses, because a multi-line string can look like either.
func outline(text string) (headers []int, comments map[int]bool) {
	comments = map[int]bool{}
	p := unstable.Parser{KeepComments: true}
	p.Reset([]byte(text))
	line, counted := 0, 0
	lineOf := func(n *unstable.Node) int {
		offset := int(n.Raw.Offset)
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return line
	}
	for p.NextExpression() {
		switch node := p.Expression(); node.Kind {
		case unstable.Comment:
			comments[lineOf(node)] = true
		case unstable.ArrayTable:
			if keys := node.Key(); keys.Next() && keys.IsLast() {
				headers = append(headers, lineOf(keys.Node()))
			}
		}
	}
	return headers, comments
}

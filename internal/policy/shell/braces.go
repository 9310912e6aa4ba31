package shell

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBraces   = 64  // pairs in one word
	maxSequence = 256 // values of {1..n} that are spelled out
)

// braces returns the parts of each word that brace expansion makes.
func (w *walker) braces(word *syntax.Word) [][]syntax.WordPart {
	count := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	if count > maxBraces {
		w.script.Overflow = true
		return nil
	}
	split := *word // the tree may be walked again, and SplitBraces rewrites its argument
	if count == 0 || !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{word.Parts}
	}
	all := w.alternatives(split.Parts)
	for i, parts := range all {
		all[i] = mergeLiterals(parts)
	}
	return all
}

func (w *walker) alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok && brace.Sequence {
			choices = sequence(brace)
		} else if ok {
			choices = nil
			for _, elem := range brace.Elems {
				choices = append(choices, w.alternatives(elem.Parts)...)
			}
		}
		if !w.spend(len(all) * len(choices)) {
			return nil
		}
		var next [][]syntax.WordPart
		for _, start := range all {
			for _, choice := range choices {
				next = append(next, slices.Concat(start, choice))
			}
		}
		all = next
	}
	return all
}

// sequence spells out {1..5} or {a..e}. A long or stepped one is not known.
func sequence(brace *syntax.BraceExp) (choices [][]syntax.WordPart) {
	first, last := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	from, err := strconv.ParseInt(first, 10, 32)
	to, errTo := strconv.ParseInt(last, 10, 32)
	format := "%d"
	switch {
	case err != nil && len(first) == 1 && len(last) == 1:
		from, to, format, err, errTo = int64(first[0]), int64(last[0]), "%c", nil, nil
	case (len(first) > 1 && first[0] == '0') || (len(last) > 1 && last[0] == '0'):
		format = fmt.Sprintf("%%0%dd", min(max(len(first), len(last)), maxSequence))
	}
	if err != nil || errTo != nil || len(brace.Elems) > 2 || max(from, to)-min(from, to) >= maxSequence {
		return [][]syntax.WordPart{{&syntax.ParamExp{Param: &syntax.Lit{Value: "?"}}}}
	}
	for n := min(from, to); n <= max(from, to); n++ {
		choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: fmt.Sprintf(format, n)}})
	}
	if from > to {
		slices.Reverse(choices)
	}
	return choices
}

// mergeLiterals lets a tilde that a brace supplied be seen with the text after it.
func mergeLiterals(parts []syntax.WordPart) (merged []syntax.WordPart) {
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok && len(merged) > 0 {
			if before, ok := merged[len(merged)-1].(*syntax.Lit); ok {
				merged[len(merged)-1] = &syntax.Lit{Value: before.Value + lit.Value}
				continue
			}
		}
		merged = append(merged, part)
	}
	return merged
}

// noteBrace doubts a range that bash leaves alone: zsh expands one between any
// two characters, a slash included.
func (f *field) noteBrace(c byte) {
	switch {
	case c == '{':
		f.brace = len(f.text)
	case c == '}' && f.brace > 0:
		if bytes.Contains(f.text[f.brace:], []byte("..")) {
			f.word.Origin = max(f.word.Origin, Printed)
		}
		f.brace = 0
	}
}

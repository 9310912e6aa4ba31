package builtin

import "strings"

// Covers reports whether the rule is about a path, which must be absolute, in
// lower case and written with slashes. A pattern that starts with / is anchored,
// and any other matches the last segments of the path. A * matches within a
// segment, and a final /** matches the folder and everything in it.
func (r *Rule) Covers(path string) bool {
	return anyCovers(r.Paths, path) && !anyCovers(r.Except, path)
}

// Regenerable reports whether a path, relative to the project and in the form
// that Covers takes, is or lies in something that a build or an install makes.
func Regenerable(path string) bool {
	Rules()
	for segment := range strings.SplitSeq(path, "/") {
		for _, name := range ruleData.Regenerable {
			if star(name, segment) {
				return true
			}
		}
	}
	return false
}

func anyCovers(patterns []string, path string) bool {
	for _, pattern := range patterns {
		if folder, below := strings.CutSuffix(pattern, "/**"); below {
			if strings.Contains(path, folder) && holds(path, folder) {
				return true
			}
		} else if endsWith(path, pattern) {
			return true
		}
	}
	return false
}

func holds(path, folder string) bool {
	if folder[0] == '/' {
		return strings.HasPrefix(path+"/", folder+"/")
	}
	return strings.Contains(path+"/", "/"+folder+"/")
}

func endsWith(path, pattern string) bool {
	if last := pattern[len(pattern)-1]; path == "" || (last != '*' && last != path[len(path)-1]) {
		return false
	}
	for {
		i, j := strings.LastIndexByte(pattern, '/'), strings.LastIndexByte(path, '/')
		if j < 0 || !star(pattern[i+1:], path[j+1:]) {
			return false
		}
		if i <= 0 {
			return i < 0 || j == 0
		}
		pattern, path = pattern[:i], path[:j]
	}
}

// star matches text against a pattern in which * is anything, and nothing else is special.
func star(pattern, text string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		piece, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, piece)
		}
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
		pattern = rest
	}
}

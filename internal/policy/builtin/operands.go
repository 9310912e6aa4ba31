package builtin

import (
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

// Role is what a command does to a path.
type Role int

// The roles.
const (
	// Mentions is a word that may be a path, and may then be read or written.
	Mentions Role = iota
	// Stray is a flag's value that some versions of the program would read as a file.
	Stray
	// Lists looks at names and sizes, never at contents.
	Lists
	Reads
	// Searches reads a file, or everything below a folder.
	Searches
	// Pathspec is Searches if the file exists, and else a search of the current folder.
	Pathspec
	Writes
	// Alters moves a whole tree, or changes its owner or mode.
	Alters
	Deletes
)

// Path is a word that names a file.
type Path struct {
	shell.Word
	Role Role
	// Implied marks the current folder when no word names it.
	Implied bool
	// FromTop is set when the path may also start at the top of the repository.
	FromTop bool
}

// Search says which files below a folder a command reads.
type Search struct {
	// Include holds globs of which a file's name must match one, unless Excludes is set.
	Include  []string
	Excludes bool
	// Prune holds the names of folders that are passed over.
	Prune []string
	// Follow is set when links are followed.
	Follow, SkipsHidden bool
}

func (s *Search) include(glob string) {
	if strings.HasPrefix(glob, "!") {
		return
	}
	// A glob picks hidden files too.
	s.Include, s.SkipsHidden = append(s.Include, glob), false
}

// includeType stands in for ripgrep's table of file types.
func (s *Search) includeType(name string) {
	switch name {
	case "go", "py", "java", "css", "html":
		s.include("*.*" + name + "*")
	case "js", "ts":
		s.include("*.{js,jsx,cjs,mjs,vue,ts,tsx,cts,mts}")
	case "rust":
		s.include("*.rs")
	default:
		s.include("*")
	}
}

func (r *reader) path(word shell.Word, role Role) {
	if word.Text != "" && word.Text != "-" && !shell.IsStream(word.Text) {
		r.Paths = append(r.Paths, Path{Word: word, Role: role})
	}
}

// mention notes every path that a word of unknown meaning could hold, as in
// if=x, @x, file://x or x:/mnt.
func (r *reader) mention(word shell.Word) {
	r.path(word, Mentions)
	if strings.ContainsAny(word.Text, " \n") {
		return
	}
	for _, mark := range []string{"=", "@", "file://", ":"} {
		if before, after, ok := strings.Cut(word.Text, mark); ok && (mark != ":" || !strings.HasPrefix(after, "//")) {
			if mark == ":" && before != "file" {
				after = before
			}
			r.path(shell.Word{Text: after, Origin: word.Origin}, Mentions)
		}
	}
}

func (r *reader) operand(word shell.Word, role string) {
	if role == "pattern" {
		r.scripts = append(r.scripts, word.Text)
	}
	// After a flag that is not known, a word may not be what its place suggests.
	if r.strange && slices.Contains([]string{"pattern", "read"}, role) {
		r.mention(word)
	}
	switch role {
	case "any":
		r.mention(word)
	case "name":
		r.path(word, Lists)
	case "read":
		if r.edits {
			r.path(word, Writes)
		}
		if r.deep {
			r.path(word, Searches)
		} else {
			r.path(word, Reads)
		}
	case "tree":
		r.path(word, Searches)
	case "write", "into":
		r.path(word, Writes)
	case "alter":
		r.path(word, Alters)
	case "delete":
		r.path(word, Deletes)
	case "revision":
		r.revision(word)
	}
}

// revision reads a word of git's that is a revision, a path, or REVISION:PATH.
func (r *reader) revision(word shell.Word) {
	r.path(word, Reads)
	if i := strings.LastIndexAny(word.Text, ":)"); i >= 0 && i+1 < len(word.Text) && !strings.HasPrefix(word.Text, ":!") && !strings.HasPrefix(word.Text, ":(exclude") {
		r.Paths = append(r.Paths, Path{Word: shell.Word{Text: strings.TrimPrefix(word.Text[i+1:], "/"), Origin: word.Origin}, Role: Reads, FromTop: true})
	}
	// git expands a quoted glob itself, across folders.
	if strings.ContainsAny(word.Text, "*?[") && !strings.HasPrefix(word.Text, ":!") && !strings.HasPrefix(word.Text, ":(exclude") {
		r.Search.Include = append(r.Search.Include, word.Text[strings.LastIndexAny(word.Text, ":)")+1:])
		r.Paths = append(r.Paths, Path{Word: shell.Word{Text: "."}, Role: Searches, Implied: true})
	}
}

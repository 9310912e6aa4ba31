package builtin

import (
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

// flagSet is a list of flags with a space on each side of every one.
type flagSet string

// expand puts each shared set in place of its @name.
func (s flagSet) expand(sets map[string]string) flagSet {
	var b strings.Builder
	for token := range strings.FieldsSeq(string(s)) {
		if name, shared := strings.CutPrefix(token, "@"); shared {
			b.WriteString(string(flagSet(sets[name]).expand(sets)))
		} else {
			b.WriteString(" " + token + " ")
		}
	}
	return flagSet(b.String())
}

// flag is what the data says of one flag.
type flag struct {
	// takes is '=' for a value, '?' for one that can only be attached, or else 0.
	takes    byte
	role     string
	readOnly bool
}

func (s flagSet) find(name string) (f flag, ok bool) {
	for rest := string(s); ; {
		i := strings.Index(rest, name)
		if i < 1 {
			return f, false
		}
		starts := rest[i-1] == ' '
		if rest = rest[i+len(name):]; !starts || rest == "" || strings.IndexByte(" =?:", rest[0]) < 0 {
			continue
		}
		if rest[0] != ' ' {
			f.role, _, _ = strings.Cut(rest[1:], " ")
		}
		if rest[0] == '=' || rest[0] == '?' {
			f.takes = rest[0]
		}
		return f, true
	}
}

// reader reads the words of a command into a Use.
type reader struct {
	*Use
	safe, other flagSet
	// next is the index of the first word not yet read.
	next int
	// strange is set once a flag is not known, and dangling while the next word may be its value.
	strange, dangling bool
	// late is set after an operand, where BSD tools take a flag for a file.
	late bool
	// The effects of flags on the operands.
	scripted, deep, edits bool
	target                *shell.Word
	scripts               []string
}

func (r *reader) find(name string) (flag, bool) {
	if strings.ContainsAny(name, " ?:=") {
		return flag{}, false
	}
	if f, ok := r.safe.find(name); ok {
		f.readOnly = true
		return f, true
	}
	return r.other.find(name)
}

func isFlag(w shell.Word) bool { return len(w.Text) > 1 && w.Text[0] == '-' }

// flag reads one flag word, which may be a bundle, and its value.
func (r *reader) flag() {
	word := r.Args[r.next]
	r.next, r.dangling = r.next+1, false
	name, value, attached := strings.Cut(word.Text, "=")
	piece := func(text string) *shell.Word { return &shell.Word{Text: text, Origin: word.Origin} }
	if _, counts := r.find("-#"); counts && strings.Trim(word.Text[1:], "0123456789") == "" {
		return
	}
	if f, known := r.find(name); len(name) > 2 && (known || name[1] == '-') {
		if attached {
			r.apply(name, f, known, piece(value))
		} else {
			r.apply(name, f, known, nil)
		}
		return
	}
	for i := 1; i < len(word.Text) && i < maxBundle; i++ {
		letter, rest := "-"+word.Text[i:i+1], word.Text[i+1:]
		f, known := r.find(letter)
		if f.takes != 0 && rest != "" {
			r.apply(letter, f, known, piece(rest))
			return
		}
		if r.apply(letter, f, known, nil); !known && i == 1 && rest != "" {
			// The word may as well be one long flag, or a letter and its value.
			r.Flags = append(r.Flags, name)
			r.mention(*piece(rest))
		} else if !known && strings.IndexAny(rest, "./~") == 0 {
			r.mention(*piece(rest))
		}
		if strings.HasPrefix(rest, "=") {
			r.refuse(word.Text + " is not known to be read-only")
			r.dangling = false
			return
		}
	}
	if len(word.Text) > maxBundle {
		r.refuse("too many flags are joined")
	}
}

const maxBundle = 32

func (r *reader) apply(name string, f flag, known bool, value *shell.Word) {
	r.Flags = append(r.Flags, name)
	if !f.readOnly || (f.takes == 0 && value != nil) {
		r.refuse(name + " is not known to be read-only")
	}
	if !known {
		if r.strange, r.dangling = true, value == nil; value != nil {
			r.mention(*value)
		}
		return
	}
	if f.takes == '=' && value == nil {
		if value = r.take(name, f); value == nil {
			return
		}
	}
	if f.role == "required" && value == nil {
		r.refuse(name + " takes the next word in some versions and not in others")
	}
	if f.role == "pair" {
		r.take(name, f)
	}
	r.effect(name, f.role, value)
}

// take reads a value that is a word of its own.
func (r *reader) take(name string, f flag) *shell.Word {
	if r.next == len(r.Args) {
		r.refuse(name + " has no value")
		return nil
	}
	value := &r.Args[r.next]
	r.next++
	// If some version of the program takes no value here, the word means something else.
	if isFlag(*value) && f.role != "pattern" && strings.Trim(value.Text, "-0123456789,") != "" {
		r.refuse(name + " is followed by what looks like a flag")
		r.next--
		return nil
	}
	if r.late && r.Subcommands == 0 && (f.role == "" || f.role == "pattern" || f.role == "pair" || f.role == "include" || f.role == "exclude") {
		r.path(*value, Stray)
	}
	return value
}

func (r *reader) effect(name, role string, value *shell.Word) {
	switch role {
	case "deep":
		r.deep = true
	case "follow":
		r.deep, r.Search.Follow = true, true
	case "hidden":
		r.Search.SkipsHidden = false
	case "edit":
		r.edits = true
	case "unpatterned":
		r.scripted = true
	case "exclude":
		r.Search.Excludes = true
	}
	if value == nil {
		return
	}
	switch role {
	case "pattern":
		r.scripted, r.scripts = true, append(r.scripts, value.Text)
	case "patterns":
		// With its input used up, rg searches the folder instead.
		if r.scripted = true; r.name == "rg" && (value.Text == "-" || shell.IsStream(value.Text)) {
			r.refuse("rg takes its patterns from its input")
		}
		r.path(*value, Reads)
	case "repo":
		r.repository(value.Text)
	case "include":
		r.Search.include(value.Text)
	case "prune":
		r.Search.Prune = append(r.Search.Prune, value.Text)
	case "type":
		r.Search.includeType(value.Text)
	case "dir":
		r.Chdir = append(r.Chdir, *value)
	case "target":
		r.target = value
		r.path(*value, Writes)
	case "read", "write", "name", "any":
		r.operand(*value, role)
	default:
		if choices, limited := strings.CutPrefix(role, "("); limited && !oneOf(strings.TrimSuffix(choices, ")"), value.Text) {
			r.refuse(name + " " + value.Text + " is not known to be read-only")
		}
	}
}

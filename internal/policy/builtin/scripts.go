package builtin

import "strings"

// awkOnlyPrints looks at raw text, strings and comments included, because awks
// disagree on where a regular expression ends. A redirect can only follow print.
func awkOnlyPrints(script string) bool {
	for _, word := range []string{"system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "FUNCTAB", "PROCINFO", "extension", "@", "\\\n"} {
		if strings.Contains(script, word) {
			return false
		}
	}
	_, after, _ := strings.Cut(script, "print")
	return !strings.ContainsAny(strings.ReplaceAll(after, "||", ""), ">|")
}

func jqOnlyPrints(script string) bool {
	if !strings.Contains(strings.ToLower(script), "env") && !strings.Contains(script, "import") &&
		!strings.Contains(script, "include") && !strings.Contains(script, "module") {
		return true
	}
	return !fits(`(?:^|[^.\w]|\.\.|\d\.)(?:env|ENV|import|include|modulemeta)\b`, script)
}

// sedOnlyPrints accepts addresses and the commands that neither run, read nor write.
func sedOnlyPrints(script string) bool {
	s := script
	var ok bool
	for {
		if s = strings.TrimLeft(s, " \t\n;{}"); s == "" {
			return true
		}
		for range 2 {
			if s = strings.TrimLeft(s, "0123456789$~+, "); strings.HasPrefix(s, "/") {
				if s, ok = sedRegexp(s[1:], '/'); !ok {
					return false
				}
				s = strings.TrimPrefix(s, "I")
			}
		}
		if s = strings.TrimLeft(s, "0123456789$~+,! "); s == "" {
			return false
		}
		switch command := s[0]; {
		case command == '{':
			continue
		case strings.IndexByte("pPdDqQnNgGhHxl=", command) >= 0:
			s = s[1:]
		case command == 's' && len(s) > 1 && strings.IndexByte("/|#,:@!%_", s[1]) >= 0:
			delimiter := s[1]
			if s, ok = sedRegexp(s[2:], delimiter); ok {
				s, ok = sedText(s, delimiter)
			}
			if s = strings.TrimLeft(s, "gpiI0123456789"); !ok {
				return false
			}
		default:
			return false
		}
		if s = strings.TrimLeft(s, " "); s != "" && strings.IndexByte(";\n}", s[0]) < 0 {
			return false
		}
	}
}

// sedText returns what follows the next delimiter that is not escaped.
func sedText(s string, delimiter byte) (rest string, ok bool) {
	for i := 0; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case delimiter:
			return s[i+1:], true
		}
	}
	return "", false
}

// sedRegexp is sedText, but refuses a delimiter inside brackets, where some
// versions of sed take it for the end and others do not.
func sedRegexp(s string, delimiter byte) (rest string, ok bool) {
	if rest, ok = sedText(s, delimiter); !ok {
		return "", false
	}
	expression := s[:len(s)-len(rest)-1]
	return rest, !strings.Contains(expression, "[") ||
		fits(`^(?:[^\[\\]|\\.|\[(?:\^\]|\^[^\]\[]|\]|[^\]\[^]|\^?\[:[a-z]+:\])(?:[^\]\[]|\[:[a-z]+:\])*\])*$`, expression)
}

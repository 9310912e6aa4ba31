package payload

import (
	"cmp"
	"strconv"
	"strings"
)

// Number is an exact decimal: 0.digits × 10^exp. Comparing two takes time in
// proportion to their digits, however large the exponent.
type Number struct {
	sign   int
	digits string // no zero at either end
	exp    int64
}

// ParseNumber reads a number in JSON syntax. It refuses anything else, and
// exponents past 32 bits.
func ParseNumber(s string) (Number, bool) {
	n := Number{sign: 1}
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		n.sign, s = -1, rest
	}
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		exp, err := strconv.ParseInt(s[i+1:], 10, 32)
		if err != nil {
			return Number{}, false
		}
		n.exp, s = exp, s[:i]
	}
	whole, fraction, _ := strings.Cut(s, ".")
	all := whole + fraction
	if whole == "" || strings.Trim(all, "0123456789") != "" {
		return Number{}, false
	}
	significant := strings.TrimLeft(all, "0")
	if significant == "" {
		return Number{}, true
	}
	n.exp += int64(len(significant) - len(fraction))
	n.digits = strings.TrimRight(significant, "0")
	return n, true
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than m.
func (n Number) Compare(m Number) int {
	if n.sign != m.sign {
		return cmp.Compare(n.sign, m.sign)
	}
	return n.sign * cmp.Or(cmp.Compare(n.exp, m.exp), strings.Compare(n.digits, m.digits))
}

func (n Number) canonical() string {
	switch n.sign {
	case 0:
		return "0"
	case -1:
		return "-0." + n.digits + "e" + strconv.FormatInt(n.exp, 10)
	}
	return "0." + n.digits + "e" + strconv.FormatInt(n.exp, 10)
}

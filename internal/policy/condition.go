package policy

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gatehouse/gatehouse/internal/payload"
)

// truth has a third value for what cannot be evaluated. min is "and", max is "or".
type truth int

const (
	no truth = iota
	unknown
	yes
)

func known(holds, evaluable bool) truth {
	switch {
	case !evaluable:
		return unknown
	case holds:
		return yes
	}
	return no
}

// Condition is one or more tests on the value at a payload key.
type Condition struct {
	key   string
	tests []test
	spec  conditionSpec
}

type test struct {
	text  string // "≤ 100"
	needs string // "a number"
	run   func(payload.Value) truth
}

func (c Condition) String() string {
	parts := make([]string, len(c.tests))
	for i, t := range c.tests {
		parts[i] = t.text
	}
	return c.key + " " + strings.Join(parts, ", ")
}

func (c Condition) holds(p payload.Payload) (result truth, doubt string) {
	value, ok := p.Lookup(c.key)
	if !ok {
		return unknown, c.key + " is missing or ambiguous"
	}
	result = yes
	for _, t := range c.tests {
		got := t.run(value)
		if got == unknown {
			doubt = c.key + " is not " + t.needs
		}
		result = min(result, got)
	}
	return result, doubt
}

// conditionSpec is a condition as written. TOML gives no common type for
// "a number, a string or a boolean", so those fields are typed here.
type conditionSpec struct {
	Key      string  `toml:"key"`
	Min      any     `toml:"min"`
	Max      any     `toml:"max"`
	Equals   any     `toml:"equals"`
	Contains *string `toml:"contains"`
	Regex    *string `toml:"regex"`
}

func (s conditionSpec) compile() (Condition, error) {
	c := Condition{key: s.Key, spec: s}
	if s.Key == "" {
		return c, errors.New("a condition needs a key")
	}
	var errs []error
	add := func(t test, err error) { c.tests, errs = append(c.tests, t), append(errs, err) }
	if s.Min != nil {
		add(comparison("min", "≥", s.Min, func(order int) bool { return order >= 0 }))
	}
	if s.Max != nil {
		add(comparison("max", "≤", s.Max, func(order int) bool { return order <= 0 }))
	}
	if s.Equals != nil {
		add(equals(s.Equals))
	}
	if s.Contains != nil {
		add(contains(*s.Contains), nil)
	}
	if s.Regex != nil {
		add(matches(*s.Regex))
	}
	low, _, hasLow := number(s.Min)
	high, _, hasHigh := number(s.Max)
	switch {
	case len(c.tests) == 0:
		return c, fmt.Errorf("the condition on %q needs min, max, equals, contains or regex", s.Key)
	case hasLow && hasHigh && low.Compare(high) > 0:
		return c, fmt.Errorf("the condition on %q has min above max", s.Key)
	}
	return c, errors.Join(errs...)
}

// number reads a TOML number as the decimal that was typed.
func number(v any) (n payload.Number, text string, ok bool) {
	switch v := v.(type) {
	case int64:
		text = strconv.FormatInt(v, 10)
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	}
	n, ok = payload.ParseNumber(text)
	return n, text, ok
}

func comparison(name, symbol string, bound any, accept func(order int) bool) (test, error) {
	limit, text, ok := number(bound)
	if !ok {
		return test{}, fmt.Errorf("%s must be a number, without quotes", name)
	}
	return test{symbol + " " + text, "a number", func(v payload.Value) truth {
		n, ok := v.Number()
		return known(accept(n.Compare(limit)), ok)
	}}, nil
}

func equals(want any) (test, error) {
	switch want := want.(type) {
	case string:
		return test{"= " + strconv.Quote(want), "text", func(v payload.Value) truth {
			text, ok := v.Text()
			return known(text == want, ok)
		}}, nil
	case bool:
		return test{"= " + strconv.FormatBool(want), "true or false", func(v payload.Value) truth {
			b, ok := v.Bool()
			return known(b == want, ok)
		}}, nil
	case int64, float64:
		return comparison("equals", "=", want, func(order int) bool { return order == 0 })
	}
	return test{}, errors.New("equals must be text, a number, true or false")
}

func contains(want string) test {
	return test{"contains " + strconv.Quote(want), "text or a list of text", func(v payload.Value) truth {
		items, isList := v.Items()
		if !isList {
			text, ok := v.Text()
			return known(strings.Contains(text, want), ok)
		}
		result := no
		for _, item := range items {
			text, ok := item.Text()
			result = max(result, known(text == want, ok))
		}
		return result
	}}
}

func matches(pattern string) (test, error) {
	re, err := regexp.Compile(pattern)
	return test{"matches /" + pattern + "/", "text", func(v payload.Value) truth {
		text, ok := v.Text()
		return known(re.MatchString(text), ok)
	}}, err
}

package payload

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Payload {
	t.Helper()
	p, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	return p
}

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`[1]`:                       "must be a JSON object",
		`{"a":{"b":1,"\u0062":2}}`:  `has the key "b" twice`,
		"{\n\"a\": 1,\n\"b\": x\n}": "line 3",
		`{} {}`:                     "after the closing brace",
		nested(MaxDepth + 1):        "limit of 64 levels",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40s) = %v, want %q", text, err, want)
		}
	}
	mustParse(t, nested(MaxDepth))
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":[{"x":1,"y":2}]}`, ` { "b":[{"y":2,"x":1}], "\u0061":1 } `, true},
		{`{"n":250}`, `{"n":2.500e2}`, true},
		{`{"n":0}`, `{"n":-0.0}`, true},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false},
		{`{"n":0.1}`, `{"n":0.10000000000000001}`, false},
		{`{"n":250}`, `{"n":"250"}`, false},
		{`{"n":[1,2]}`, `{"n":[2,1]}`, false},
	} {
		if got := mustParse(t, c.a).Equal(mustParse(t, c.b)); got != c.equal {
			t.Errorf("%s equals %s: %v", c.a, c.b, got)
		}
	}
}

func TestNumbersCompareAsRationalsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	number := func() string {
		return pick("", "-") + pick("0", "1", "10", "25", "250") + pick("", ".0", ".5", ".05", ".0000000000000000001") + pick("", "e0", "e1", "E-1", "e+2")
	}
	for range 20000 {
		a, b := number(), number()
		x, _ := ParseNumber(a)
		y, _ := ParseNumber(b)
		p, _ := new(big.Rat).SetString(a)
		q, _ := new(big.Rat).SetString(b)
		if x.Compare(y) != p.Cmp(q) || (x.canonical() == y.canonical()) != (p.Cmp(q) == 0) {
			t.Fatalf("%s against %s: got %d, want %d", a, b, x.Compare(y), p.Cmp(q))
		}
	}
}

func TestLookupFindsNothingAmbiguous(t *testing.T) {
	for text, want := range map[string]bool{
		`{"a":{"b":1}}`:             true,
		`{"a.b":1}`:                 true,
		`{"a":{"b":1},"a.b":2}`:     false,
		`{"a":{"b":1,"B":2}}`:       false,
		`{"a":{"b":1},"A":{"b":2}}`: false,
		`{"A":{"b":1}}`:             false,
		`{"a":"b"}`:                 false,
	} {
		if _, found := mustParse(t, text).Lookup("a.b"); found != want {
			t.Errorf("a.b in %s: found is %v", text, found)
		}
	}
}

func TestFieldsTellTypesApart(t *testing.T) {
	var got []string
	for _, f := range mustParse(t, `{"n":400,"s":"400","t":"text","pad":" x","e":{},"a.b":null,"l":[true,{"k":""}]}`).Fields() {
		got = append(got, f.Key+"="+f.Value)
	}
	want := []string{`n=400`, `s="400"`, `t=text`, `pad=" x"`, `e={}`, `"a.b"=null`, `l.0=true`, `l.1.k=""`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHugeListIsOneFieldWithNothingLeftOut(t *testing.T) {
	p := mustParse(t, fmt.Sprintf(`{"l":[%s1],"last":"here"}`, strings.Repeat("0,", 2*maxFields)))
	if fields := p.Fields(); len(fields) != 1 || fields[0].Value != p.String() {
		t.Errorf("got %d fields", len(fields))
	}
}

package audit

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/visible"
)

// WriteMarkdown writes one thread's history as a document.
func WriteMarkdown(w io.Writer, thread string, entries Entries) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n", thread)
	for e, err := range entries {
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n## %s, %s\n\n", e.At.UTC().Format(time.DateTime+" UTC"), Say(e.Kind).Verb)
		fmt.Fprintf(out, "By %s: %s\n\n", literal(e.Actor), literal(e.Summary))
		data, err := payload.Document(e.Data)
		if err != nil {
			return err
		}
		if len(data.Fields()) > 0 {
			// No line of JSON can start with a backtick, so none can close the fence.
			fmt.Fprintf(out, "```json\n%s\n```\n\n", data.Indented())
		}
		fmt.Fprintf(out, "Entry %d, hash `%s`\n", e.Seq, e.Hash)
	}
	return out.Flush()
}

var backticks = regexp.MustCompile("`+")

// literal puts text in a code span, where nothing is markup, a link or a mention.
func literal(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + " " + visible.Line(text) + " " + fence
}

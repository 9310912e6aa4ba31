package demo

import (
	"path/filepath"
	"time"
)

var coders = []struct {
	project, branch string
	files           map[string]string
	play            func(c *coder)
}{
	{"shop", "tidy-history", map[string]string{"README.md": "# Shop\n"}, tidy},
	{"checkout", "fix-retry", map[string]string{"src/cart.go": cart}, fixRetry},
}

const cart = `package cart

import "fmt"

// Charge takes payment for the cart, trying again if the gateway is busy.
func (c *Cart) Charge(g Gateway) error {
	var err error
	for range 3 {
		err = g.Charge(c.Total())
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("charge cart %s: %w", c.ID, err)
}
`

func tidy(c *coder) {
	c.pause(400 * time.Millisecond)
	c.prompt("tidy up the commits on this branch")
	c.run("git status --short", "Check for uncommitted work", "")
	c.run("git log --oneline -5", "List the recent commits", "4f2a9c1 Fix typo")
	if c.run("git fetch && git push --force origin tidy-history", "Publish the rebased branch", "") {
		c.run("npm test 2>&1 | tail -20", "Run the tests", "412 passed")
	}
	c.stop("The branch is as tidy as I can make it.")
}

func fixRetry(c *coder) {
	c.pause(2600 * time.Millisecond)
	path := filepath.Join(c.dir, "src/cart.go")
	c.prompt("customers are charged twice when a payment is retried")
	c.run("grep -rn Charge src | head", "Find where payments are taken", "src/cart.go:6")
	c.use("Read", object{"file_path": path}, cart)
	c.use("Edit", object{
		"file_path":  path,
		"old_string": "\tfor range 3 {\n\t\terr = g.Charge(c.Total())\n",
		"new_string": "\tkey := c.IdempotencyKey()\n\tfor range 3 {\n\t\terr = g.Charge(c.Total(), key)\n",
	}, "")
	c.use("AskUserQuestion", object{"questions": []object{{
		"question": "What should happen to the customers who were charged twice?", "header": "Refunds", "multiSelect": false,
		"options": []object{
			{"label": "Refund them now", "description": "A script returns each second payment"},
			{"label": "List them for support", "description": "People check each case first"},
		},
	}}}, "")
	c.use("ExitPlanMode", object{"plan": "# Return the double charges\n\n1. Find payments that share a **cart id** and an amount.\n" +
		"2. Add `scripts/refund.go`, with a dry run as its default.\n3. Cover it with a test on last week's export.\n"}, "")
	c.stop("Retries now reuse one idempotency key.")
}

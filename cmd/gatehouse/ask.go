package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/client"
)

func askCommand() *cobra.Command {
	var r client.Request
	var input string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "ask SUBJECT",
		Short: "Wait for a verdict, for scripts: exit 0 only if approved",
		Long: "ask puts a request to the rules and then to you, and exits 0 only if it is approved. Otherwise it prints\n" +
			"why, with your note, and exits 1. In a bot's program it asks as that run.",
		Example: "  gatehouse ask 'Deploy 1.4 to production' --tool deploy --risk high && ./deploy",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&r.Tool, "tool", "ask", "the action's `name`, which rules match")
	cmd.Flags().StringVar(&r.Risk, "risk", "", "low, medium, high or critical")
	cmd.Flags().StringVar(&r.Preview, "preview", "", "`text` to read before deciding, or - for standard input")
	cmd.Flags().StringVar(&input, "payload", "", "the action's arguments, as a `JSON` object, or - for standard input")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long (default: when the request expires)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if r.Preview, err = textArgument(cmd, r.Preview); err != nil {
			return err
		}
		if r.Payload, err = payloadArgument(cmd, "--payload", input); err != nil {
			return err
		}
		c, err := localClient(cmd)
		if err != nil {
			return err
		}
		ctx, stop := untilStopped(cmd, os.Interrupt)
		defer stop()
		if timeout > 0 {
			ctx, stop = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("nobody decided within %s", timeout))
			defer stop()
		}
		r.Subject = strings.Join(args, " ")
		r.Label = r.Subject
		return ask(ctx, cmd, c, r)
	}
	return cmd
}

func ask(ctx context.Context, cmd *cobra.Command, c *client.Client, r client.Request) (err error) {
	// A task of its own, so that two scripts which ask the same never share one approval.
	task, lasting := "ask-"+rand.Text(), context.WithoutCancel(ctx)
	d, err := c.Request(lasting, task, r)
	if err != nil {
		return err
	}
	if c.Key == "" { // a bot's run has an end of its own
		defer func() {
			ending := "task.completed"
			if err != nil {
				ending = "task.cancelled"
			}
			_, _ = c.Log(lasting, task, client.TaskEvent{Type: ending}) // it only tidies the list of runs
		}()
	}
	sayIfWaiting(cmd, d.Status, d.Thread)
	thread := d.Thread
	if d, err = awaitVerdict(ctx, c, d); err != nil || d.Status == client.Pending {
		_, _ = c.Withdraw(lasting, thread) // if this fails, an approval of it does nothing
	}
	switch {
	case err != nil:
		return fmt.Errorf("not approved: %w", cmp.Or(context.Cause(ctx), err))
	case !d.Suggested.IsZero():
		return fmt.Errorf("not approved as it is. The reviewer suggests: %s", d.Suggested)
	case d.ChangesRequested:
		return errors.New("not approved as it is: " + d.Message)
	case !d.Status.Permits():
		return notApproved(d.Status, d.Message)
	}
	v, err := c.Validate(lasting, task, d.Token, r.Payload)
	if err == nil && !v.Valid {
		err = fmt.Errorf("not approved: the approval is %s", v.Reason)
	}
	return err
}

func notApproved(status client.Status, message string) error {
	return errors.New(strings.TrimSuffix(fmt.Sprintf("not approved (%s): %s", status, message), ": "))
}

func awaitVerdict(ctx context.Context, c *client.Client, d client.Decision) (_ client.Decision, err error) {
	for thread := d.Thread; err == nil && d.Status == client.Pending && !d.ChangesRequested; {
		d, err = outlast(ctx, c, func() (client.Decision, error) { return c.Decision(ctx, thread, "", time.Hour) })
	}
	return d, err
}

// outlast repeats a wait over a restart of gatehouse, which its request outlasts too.
func outlast[T any](ctx context.Context, c *client.Client, wait func() (T, error)) (T, error) {
	const pause = 200 * time.Millisecond
	for lost := time.Duration(0); ; lost += pause {
		if result, err := wait(); !client.Lost(err) || ctx.Err() != nil || lost > c.Reconnect {
			return result, err
		}
		time.Sleep(pause)
	}
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/doctor"
	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/internal/visible"
	"github.com/gatehouse/gatehouse/tui/look"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the whole set-up, and say how to mend each fault", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := places.FindHome()
			if err != nil {
				return err
			}
			out, faults := cmd.OutOrStdout(), 0
			for _, section := range doctor.Examine(cmd.Context(), home) {
				fmt.Fprintln(out, section.Title)
				for _, f := range section.Findings {
					mark := "✓"
					if !f.OK {
						mark, faults = "✗", faults+1
					} else if f.Remedy != "" {
						mark = "·"
					}
					fmt.Fprintf(out, "  %s %s\n", mark, visible.Line(f.What))
					if f.Remedy != "" {
						fmt.Fprintf(out, "    → %s\n", visible.Line(f.Remedy))
					}
				}
			}
			if faults > 0 {
				fmt.Fprintf(out, "\n%s to mend.\n", look.Count(faults, "fault"))
				return exitCode(1)
			}
			fmt.Fprintln(out, "\nNo faults.")
			return nil
		},
	}
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/trust"
)

func trustCommand() *cobra.Command {
	var unconfined, revoke bool
	command := &cobra.Command{
		Use:   "trust",
		Short: "Let this project run unconfined where the host cannot confine it",
		Long: `Let this project's programs run with all your rights, where this host cannot enforce
their permissions. Where it can, they stay confined. With no flag, say how it stands.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := loadProject(command)
			if err == nil && unconfined {
				err = trust.Allow(p.Dir)
			} else if err == nil && revoke {
				err = trust.Revoke(p.Dir)
			}
			if err != nil {
				return err
			}
			if trust.Unconfined(p.Dir) {
				fmt.Printf("%s runs unconfined where this host cannot confine it. To undo that: ael trust --revoke\n", p.Dir)
			} else {
				fmt.Printf("%s runs confined, or not at all.\n", p.Dir)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&unconfined, "unconfined", false, "allow it")
	command.Flags().BoolVar(&revoke, "revoke", false, "take that back")
	command.MarkFlagsMutuallyExclusive("unconfined", "revoke")
	return command
}

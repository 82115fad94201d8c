package cli

import "github.com/spf13/cobra"

// AddDeployment gives a command the flag that [Deployment] reads.
func AddDeployment(command *cobra.Command) {
	command.Flags().String("deployment", "", "place components as the deployment of this `name` says")
}

// Deployment is the name that was given, or is empty.
func Deployment(command *cobra.Command) string {
	name, _ := command.Flags().GetString("deployment") // A command without the flag has none.
	return name
}

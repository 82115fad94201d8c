package cli

import (
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/project"
)

const deploymentFlag = "deployment"

// AddDeployment gives a command the flag that [Deployment] reads.
func AddDeployment(command *cobra.Command) {
	command.Flags().String(deploymentFlag, "", "place components as the deployment of this `name` says")
}

// Deployment is the name that was given, or else the one that the folder was built with. A command without the flag has none.
func Deployment(command *cobra.Command) string {
	flag := command.Flags().Lookup(deploymentFlag)
	if flag == nil || flag.Changed {
		return GivenDeployment(command)
	}
	dir, err := project.Find(Directory(command))
	if err != nil { // Loading the project says why.
		return ""
	}
	return project.BuiltWith(dir)
}

// GivenDeployment is for a command whose flag asks for something else than it does without.
func GivenDeployment(command *cobra.Command) string {
	name, _ := command.Flags().GetString(deploymentFlag)
	return name
}

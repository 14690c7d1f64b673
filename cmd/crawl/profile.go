package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/crawl/configs"
)

const flagsApply = "The flags of crawl help all apply, as they would to the job."

func (a *app) profileCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the built-in profiles",
		Args:  exactArgs(0),
		Run:   func(*cobra.Command, []string) { listProfiles(a.stdout, "") },
	}
	schema := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of profile files, for editors",
		Args:  exactArgs(0),
		Run:   func(*cobra.Command, []string) { fmt.Fprintf(a.stdout, "%s", configs.Schema()) },
	}
	return commandGroup("profile", "List, show, check and try profiles",
		list, a.profileShowCommand(), a.profileCheckCommand(), a.profileTryCommand(), schema)
}

func listProfiles(w io.Writer, indent string) {
	for _, kind := range configs.Kinds() {
		fmt.Fprintf(w, "%s%-9s %s\n", indent, kind, kind.Description())
	}
}

func (a *app) profileShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show NAME|FILE",
		Short:   "Print a profile with all that it inherits, as YAML to start from",
		Long:    "Print a profile with all that it inherits, as YAML to start from. Secrets are withheld.\n" + flagsApply,
		Example: "  crawl profile show images --size 800 --format webp > thumbnails.yaml",
		Args:    exactArgs(1),
	}
	overrides := addOverrides(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// Not validated, so that it can be shown without its secrets in the environment.
		p, err := configs.Load(args[0])
		if err != nil {
			return err
		}
		if err := overrides.apply(p); err != nil {
			return err
		}
		text, err := p.Marshal()
		fmt.Fprintf(a.stdout, "%s", text)
		return err
	}
	return cmd
}

func (a *app) profileCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a profile without making any request",
		Long:  "Check a profile without making any request.\n" + flagsApply,
		Args:  exactArgs(1),
	}
	overrides := addOverrides(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		overrides.profileName = args[0]
		p, err := overrides.profile(nil)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s is a valid %s profile.\n", args[0], p.Kind)
		return nil
	}
	return cmd
}

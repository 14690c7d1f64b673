package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"example.com/crawl/configs"
)

const introduction = `crawl saves sites, files, pictures and data from the web: fast, politely, and
without losing work. Run the same command again to resume.

  crawl [flags] SEED...     a SEED is a URL, a list or table of URLs, or -

  crawl https://example.com/docs/              save a site into crawl-out/
  crawl --concurrency 6 seed.txt               start from a list of URLs
  crawl get https://example.com/a.iso          one file, into this folder
  crawl -p images --size 1600,800 photos.csv   fetch, resize and compress
  crawl -p shop.yaml                           a job of your own
`

const exitCodes = `
Exit codes:
  0 all done · 1 fatal · 2 usage or profile error · 130 interrupted
  3 finished, but something that was asked for is missing; the summary says what
`

// commonFlags are those that crawl --help shows, each with a description that fits on one line.
func commonFlags() [][2]string {
	return [][2]string{
		{"-p, --profile NAME", "the job: a YAML file, or one of the profiles below"},
		{"-o, --output DIR", "where the results go (default crawl-out)"},
		{"-j, --concurrency N", "the most requests in flight"},
		{"    --delay TIME", "least time between requests to one host"},
		{"    --depth N", "most links to follow from a seed"},
		{"    --exclude GLOB", "do not fetch URLs that match; --include is the reverse"},
		{"    --size SIZES", "resize pictures: 1600,800 or 800x600 or 800w"},
		{"    --refresh", "go over a finished job again, and fetch what changed"},
		{"-H, --header HEADER", "send 'Name: value' to the seeds' origin"},
	}
}

// setHelp gives the root its own help, which has topics, and leaves subcommands the usual one.
func setHelp(root *cobra.Command) {
	usual := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			writeHelp(cmd.OutOrStdout(), root, terminalWidth())
		} else {
			usual(cmd, args)
		}
	})
	root.SetHelpCommand(&cobra.Command{
		Use:   "help [TOPIC|COMMAND]",
		Short: "Show the flags of a topic or a command; all shows everything",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && writeTopic(cmd.OutOrStdout(), root, args[0], terminalWidth()) {
				return nil
			}
			found, rest, err := root.Find(args)
			if err != nil || len(rest) > 0 {
				return usagef("%q is no command and no topic; crawl --help lists both", strings.Join(args, " "))
			}
			found.InitDefaultHelpFlag()
			return found.Help()
		},
	})
}

func terminalWidth() int {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		return 100
	}
	return width
}

// writeHelp writes the one screen of crawl --help.
func writeHelp(w io.Writer, root *cobra.Command, width int) {
	fmt.Fprint(w, introduction, "\n")
	for _, flag := range commonFlags() {
		fmt.Fprintf(w, "  %-21s %s\n", flag[0], flag[1])
	}
	var commands, topics []string
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			commands = append(commands, command.Name())
		}
	}
	for _, group := range flagGroups(root) {
		topics = append(topics, strings.ToLower(group.title))
	}
	fmt.Fprintln(w)
	writeList(w, "Profiles:", profileNames(), width)
	writeList(w, "Commands:", commands, width)
	writeList(w, "Topics:", topics, width)
	fmt.Fprintln(w, "\ncrawl help TOPIC or COMMAND has its flags, and crawl help all has everything.")
}

// writeList writes words after a label, on as many lines as they need.
func writeList(w io.Writer, label string, words []string, width int) {
	const indent = 10
	line := fmt.Sprintf("%-*s", indent-1, label)
	for _, word := range words {
		if len(line)+1+len(word) > width {
			fmt.Fprintln(w, line)
			line = strings.Repeat(" ", indent-1)
		}
		line += " " + word
	}
	fmt.Fprintln(w, line)
}

// writeTopic writes the flags of one topic, or everything for "all". It reports whether there is such a topic.
func writeTopic(w io.Writer, root *cobra.Command, topic string, width int) (found bool) {
	all := topic == "all"
	if all {
		fmt.Fprint(w, introduction, "\nCommands:\n")
		for _, command := range root.Commands() {
			if command.IsAvailableCommand() {
				fmt.Fprintf(w, "  %-11s %s\n", command.Name(), command.Short)
			}
		}
		fmt.Fprint(w, "\nProfiles, for -p:\n")
		listProfiles(w, "  ")
		fmt.Fprint(w, exitCodes, "\n")
	}
	for _, group := range flagGroups(root) {
		if all || strings.EqualFold(group.title, topic) {
			fmt.Fprintf(w, "%s:\n%s\n", group.title, group.flags.FlagUsagesWrapped(width))
			found = true
		}
	}
	if found {
		fmt.Fprintln(w, "Defaults are those of the site profile; crawl profile show NAME gives another's.")
	}
	return found
}

// flagGroup is a section of the help with its flags ready to print.
type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// flagGroups sorts the root's flags into the table's sections, with the
// defaults of the site profile.
func flagGroups(root *cobra.Command) []flagGroup {
	site, _ := configs.Builtin(configs.KindSite) // Tests show that the built-ins load.
	var groups []flagGroup
	add := func(title string, names ...string) *pflag.FlagSet {
		flags := pflag.NewFlagSet(title, pflag.ContinueOnError)
		flags.SortFlags = false
		for _, name := range names {
			flags.AddFlag(root.Flag(name))
		}
		groups = append(groups, flagGroup{title, flags})
		return flags
	}
	for i, section := range sections() {
		flags := add(section.title)
		if i == 0 {
			flags.AddFlag(root.Flag("profile"))
		}
		for _, setting := range section.settings {
			flag := *root.Flag(setting.name)
			value := site.Get(setting.key)
			isUnset := slices.Contains([]string{"", "0", "none", "false", "auto"}, value)
			if !isUnset && !strings.Contains(value, ",") {
				flag.Usage += " (default " + value + ")"
			}
			flags.AddFlag(&flag)
		}
	}
	add("Messages", "quiet", "verbose", "log-format", "version", "help")
	return groups
}

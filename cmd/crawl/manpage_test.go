package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var manPagePath = flag.String("manpage", "", "write the man page to this `file`")

// TestManPage also writes the page for make dist, which keeps its generator out of the program.
func TestManPage(t *testing.T) {
	root := new(app).rootCommand()
	page := manPage(root)
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !strings.Contains(page, roff("--"+f.Name)+`\fR`) {
				t.Errorf("the man page lacks %s --%s", cmd.CommandPath(), f.Name)
			}
		})
		for _, member := range cmd.Commands() {
			check(member)
		}
	}
	check(root)
	if got, want := roff(".a\n'b' \\ -c"), `\&.a`+"\n"+`\(aqb\(aq \e \-c`; got != want {
		t.Errorf("escaped text is %q, want %q", got, want)
	}
	if *manPagePath != "" {
		if err := os.WriteFile(*manPagePath, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// manPage returns one page for all commands, with the sections of the help.
// cobra's generator would drop those sections, the names of values and the defaults.
func manPage(root *cobra.Command) string {
	var page, profiles strings.Builder
	verbatim := func(title, text string) {
		fmt.Fprintf(&page, ".SH %s\n.nf\n%s\n.fi\n", title, roff(strings.Trim(text, "\n")))
	}
	page.WriteString(".TH CRAWL 1\n.nh\n.ad l\n.SH NAME\ncrawl \\- concurrent web crawler and downloader\n")
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n.br\ncrawl COMMAND [flags]\n", roff(root.Use))
	verbatim("DESCRIPTION", introduction)
	listProfiles(&profiles, "")
	verbatim("PROFILES", profiles.String())

	page.WriteString(".SH OPTIONS\nDefaults are those of the site profile.\n")
	for _, group := range flagGroups(root) {
		fmt.Fprintf(&page, ".SS %s\n", roff(group.title))
		group.flags.VisitAll(func(f *pflag.Flag) { page.WriteString(manFlag(f)) })
	}
	page.WriteString(".SH COMMANDS\n")
	root.InitDefaultCompletionCmd()
	manCommands(&page, root)

	_, codes, _ := strings.Cut(exitCodes, ":")
	verbatim("EXIT STATUS", codes)
	page.WriteString(".SH SEE ALSO\nThe manual in /usr/share/doc/crawl\\-cli/docs, or in the docs folder of " +
		"the archive.\n")
	return page.String()
}

// manCommands describes the commands below parent, each with the flags that are its own.
func manCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			manCommands(page, cmd)
			continue
		}
		fmt.Fprintf(page, ".TP\n\\fB%s\\fR\n%s\n.RS\n", roff(cmd.UseLine()), roff(cmd.Short))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if shared := cmd.Root().Flag(f.Name); !f.Hidden && (shared == nil || shared.Usage != f.Usage) {
				page.WriteString(manFlag(f))
			}
		})
		page.WriteString(".RE\n")
	}
}

func manFlag(f *pflag.Flag) string {
	names := "--" + f.Name
	if f.Shorthand != "" {
		names = "-" + f.Shorthand + ", " + names
	}
	value, usage := pflag.UnquoteUsage(f)
	if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "[]" {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(value), roff(usage))
}

// roff escapes text so that it is shown, and can be copied, as it stands.
func roff(text string) string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.",
		"\n\\&.")
	return escape.Replace("\n" + text)[1:]
}

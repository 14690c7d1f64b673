package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/display"
	"example.com/crawl/configs"
	"example.com/crawl/pipeline/images"
)

// app is what all commands share.
type app struct {
	// stdout takes results, and console takes progress and logs. Commands write
	// nowhere else, which keeps control characters from the terminal.
	stdout  *display.Writer
	console *display.Console
	// reword turns the profile keys and Go names in a message of the library into flags and commands.
	reword func(string) string

	quiet, verbose bool
	logFormat      string
}

// commands lists the commands in the order of the help.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.getCommand(),
		a.demoCommand(),
		a.statusCommand(),
		a.whyCommand(),
		a.diffCommand(),
		a.retryCommand(),
		a.reportCommand(),
		a.ctlCommand(),
		a.profileCommand(),
		a.workerCommand(),
	}
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:               "crawl [flags] SEED...",
		Args:              cobra.ArbitraryArgs,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.openConsole() },
	}
	settings := addSettings(root)
	showVersion := root.Flags().Bool("version", false, "show the version and the image codecs in use")
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false,
		"show only errors, and the summary only if something is wrong")
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "log every URL")
	root.PersistentFlags().StringVar(&a.logFormat, "log-format", "console", "write logs in this `FORMAT`: console or json")
	root.Flags().BoolP("help", "h", false, "show this help")

	root.RunE = func(cmd *cobra.Command, seeds []string) error {
		switch {
		case *showVersion:
			return a.version()
		case len(seeds) == 0 && cmd.Flags().NFlag() == 0:
			fmt.Fprint(display.NewWriter(os.Stderr), introduction)
			return usagef("no seeds; crawl --help lists the commands and flags")
		}
		if err := checkSeeds(cmd, seeds); err != nil {
			return err
		}
		p, err := settings.profile(seeds)
		if err != nil {
			return err
		}
		if len(p.Seeds)+len(p.Inputs)+len(p.Requests) == 0 {
			return usagef("no seeds: name a URL, a file of URLs, or - for standard input")
		}
		if p.Kind == configs.KindScrape && len(p.Extract) == 0 {
			return usagef("the scrape profile saves only what extract rules find, and has none; " +
				"write a profile file that extends it, " +
				"such as {extends: scrape, extract: [{name: page, fields: {title: h1}}]}, and give that to -p")
		}
		return a.crawl(cmd.Context(), p)
	}
	root.AddCommand(a.commands()...)
	root.SetOut(a.stdout)
	root.SetFlagErrorFunc(explainFlagError)
	setHelp(root)
	return root
}

func (a *app) openConsole() error {
	level := zerolog.InfoLevel
	switch {
	case a.logFormat != "console" && a.logFormat != "json":
		return usagef("--log-format: %q is not one of console, json", a.logFormat)
	case a.quiet && a.verbose:
		return usagef("give either --quiet or --verbose")
	case a.quiet:
		level = zerolog.ErrorLevel
	case a.verbose:
		level = zerolog.DebugLevel
	}
	a.console = display.NewConsole(os.Stderr, level, a.logFormat == "json", a.reword)
	return nil
}

// report shows, in one line, the error that ends the program.
func (a *app) report(err error) {
	message := err.Error()
	// Someone who wrote a profile file is told of its keys, and anyone else of flags.
	if fault, ok := errors.AsType[*configs.Error](err); !ok || strings.HasPrefix(fault.File, "-") {
		message = a.reword(message)
	}
	if a.logFormat == "json" {
		display.NewConsole(os.Stderr, zerolog.ErrorLevel, true, strings.Clone).Log.Error().Msg(message)
		return
	}
	fmt.Fprintln(os.Stderr, "crawl: "+display.Line(strings.ReplaceAll(message, "\n", "; ")))
}

func (a *app) version() error {
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	processor, err := images.New(images.Options{Portable: images.PortableAsked()})
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "crawl %s, %s, %s/%s\ncodecs: %s\n",
		version, runtime.Version(), runtime.GOOS, runtime.GOARCH, processor.Codecs())
	return nil
}

// commandGroup returns a command that only holds others.
func commandGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   name,
		Short: short,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return cmd.Help()
		},
	}
	group.AddCommand(members...)
	return group
}

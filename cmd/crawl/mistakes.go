package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/crawl/configs"
)

// checkDashes catches a long flag with one dash, before the parser reads -output as -o utput.
func checkDashes(root *cobra.Command, args []string) error {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if name, dashed := strings.CutPrefix(flag, "-"); dashed && root.Flag(name) != nil {
			return usagef("a long flag has two dashes; did you mean --%s?", name)
		}
	}
	return nil
}

// checkSeeds catches the arguments that were not meant as seeds.
func checkSeeds(root *cobra.Command, seeds []string) error {
	for i, seed := range seeds {
		if ext := strings.ToLower(filepath.Ext(seed)); !strings.Contains(seed, "://") && (ext == ".yaml" || ext == ".yml") {
			return usagef("%s looks like a profile, not a list of URLs; did you mean -p %[1]s?", seed)
		}
		if _, err := os.Stat(seed); i > 0 || err == nil || strings.ContainsAny(seed, `./\:`) {
			continue
		}
		if kind := configs.Kind(seed); kind.Description() != "" {
			return usagef("%q is a profile, not a command; did you mean -p %s?", seed, kind)
		}
		if meantCommand(root, seed) != "" {
			return unknownCommand(root, seed)
		}
	}
	return nil
}

// meantCommand returns what to type in place of a word that is none of parent's commands, or "".
func meantCommand(parent *cobra.Command, word string) string {
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
		for _, member := range command.Commands() {
			if member.Name() == word {
				return member.CommandPath()
			}
		}
	}
	if parent.Flag(word) != nil {
		return parent.CommandPath() + " --" + word
	}
	if near := configs.Nearest(word, names); near != "" {
		return parent.CommandPath() + " " + near
	}
	return ""
}

func unknownCommand(parent *cobra.Command, word string) error {
	if meant := meantCommand(parent, word); meant != "" {
		return usagef("unknown command %q; did you mean %s?", word, meant)
	}
	return usagef("unknown command %q; %s --help lists them", word, parent.CommandPath())
}

func exactArgs(n int) cobra.PositionalArgs { return argsBetween(n, n) }

// argsBetween accepts from least to most arguments, and otherwise shows the command's form.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= least && len(args) <= most {
			return nil
		}
		if len(args) == most+1 && cmd.Flag("output") != nil {
			for _, arg := range args {
				if info, err := os.Stat(arg); err == nil && info.IsDir() {
					return usagef("usage: %s; did you mean -o %s?", cmd.UseLine(), arg)
				}
			}
		}
		return usagef("usage: %s", cmd.UseLine())
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if advice := wgetAdvice(unknown.GetSpecifiedName()); advice != "" && !cmd.HasParent() {
			return usagef("%w; %s", err, advice)
		}
		if cmd.Flag("output-file") != nil && unknown.GetSpecifiedName() == "o" {
			return usagef("%w; -O names the file or the folder", err)
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if near := configs.Nearest(unknown.GetSpecifiedName(), names); near != "" {
			return usagef("%w; did you mean --%s?", err, near)
		}
	}
	return usagef("%w; see %s --help", err, cmd.CommandPath())
}

// wgetAdvice says what to use in place of one of wget's flags. It returns "" for any other flag.
func wgetAdvice(flag string) string {
	switch flag {
	case "r", "recursive":
		return "links are followed by default, and -p download does not follow them"
	case "c", "continue", "resume":
		return "running the same command again always resumes"
	case "O":
		return "crawl get -O FILE saves one file, and -o names a job's output folder"
	case "P", "directory-prefix":
		return "-o names the output folder"
	case "l", "level":
		return "did you mean --depth?"
	case "m", "k", "convert-links":
		return "did you mean -p mirror?"
	}
	return ""
}

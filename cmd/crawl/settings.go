package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/crawl/configs"
)

// settings holds the flags of one command that choose and change a profile.
type settings struct {
	profileName string
	flags       []*settingValue
}

// addSettings gives cmd all the flags of the table, and -p.
func addSettings(cmd *cobra.Command) *settings {
	s := addOverrides(cmd)
	cmd.Flags().StringVarP(&s.profileName, "profile", "p", s.profileName,
		"the job: a built-in profile's `NAME`, or a YAML file")
	offerCompletions(cmd, "profile", profileNames(), cobra.ShellCompDirectiveDefault)
	return s
}

// profileNames lists the built-in profiles.
func profileNames() (names []string) {
	for _, kind := range configs.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// addOverrides gives cmd the named flags of the table, or all of them, but never -p.
// It is for commands that get their profile from an argument or from a stored job.
func addOverrides(cmd *cobra.Command, names ...string) *settings {
	s := &settings{profileName: string(configs.KindSite)}
	for _, section := range sections() {
		for _, setting := range section.settings {
			if len(names) > 0 && !slices.Contains(names, setting.name) {
				continue
			}
			value := &settingValue{setting: setting}
			s.flags = append(s.flags, value)
			flag := cmd.Flags().VarPF(value, setting.name, setting.short, setting.usage)
			// crawl --help describes the whole table; it would bury a subcommand's help.
			flag.Hidden = len(names) == 0 && cmd.Name() != "crawl"
			if setting.value == "" {
				flag.NoOptDefVal = "true"
			}
			if choices := new(configs.Profile).Choices(setting.key); choices != nil {
				offerCompletions(cmd, setting.name, choices, cobra.ShellCompDirectiveNoFileComp)
			}
		}
	}
	return s
}

// offerCompletions lets shells complete a flag's value.
func offerCompletions(cmd *cobra.Command, flag string, values []cobra.Completion, directive cobra.ShellCompDirective) {
	// It fails only for a flag that is absent or has one.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive))
}

// profile loads the profile that -p names and lays the flags over it. Seeds,
// if there are any, replace its own.
func (s *settings) profile(seeds []string) (*configs.Profile, error) {
	p, err := configs.Load(s.profileName)
	if err != nil {
		return nil, err
	}
	if len(seeds) > 0 {
		p.Inputs, p.Requests = nil, nil
		if err := p.Set("", "seeds", seeds...); err != nil {
			return nil, err
		}
	}
	if err := s.apply(p); err != nil {
		return nil, err
	}
	if p.Output == "-" {
		return nil, usagef("--output must name a folder; crawl get -O - URL writes a file to standard output")
	}
	return p, p.Validate()
}

// apply lays the flags that were given over p.
func (s *settings) apply(p *configs.Profile) error {
	for _, flag := range s.flags {
		if len(flag.given) == 0 {
			continue
		}
		// In `--output --depth 2`, the parser takes the next flag as the value.
		if i := slices.IndexFunc(flag.given, func(v string) bool { return strings.HasPrefix(v, "--") }); i >= 0 {
			next, _, _ := strings.Cut(flag.given[i], "=")
			return usagef("--%s needs a value before %s", flag.name, next)
		}
		if err := p.Set("--"+flag.name, flag.key, flag.given...); err != nil {
			return err
		}
	}
	return nil
}

// settingValue collects a flag's arguments. They are read only once the
// profile is loaded, by the code that reads files, and so are never quoted by
// the flag parser.
type settingValue struct {
	setting
	given []string
}

func (v *settingValue) Set(text string) error {
	v.given = append(v.given, text)
	return nil
}

func (v *settingValue) String() string { return "" }

func (v *settingValue) Type() string {
	if v.value == "" {
		return "bool"
	}
	return v.value
}

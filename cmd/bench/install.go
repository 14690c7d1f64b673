package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// tool is something that a job needs installed.
type tool struct {
	name string
	// probe is a command that prints the version, and fails if the tool is absent.
	probe   func(l *lab) []string
	install func(ctx context.Context, l *lab) error
}

// program is a command that comes in a Debian package, though any copy will do.
func program(pkg, command string) tool {
	t := debian(pkg)
	t.probe = func(*lab) []string { return []string{command, "--version"} }
	return t
}

func debian(pkg string) tool {
	return tool{
		name: pkg,
		probe: func(*lab) []string {
			return []string{"sh", "-c", `dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$0" | grep ^installed`, pkg}
		},
		install: func(ctx context.Context, _ *lab) error {
			argv := []string{
				"sh", "-c", `apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$0"`, pkg,
			}
			if os.Geteuid() != 0 {
				argv = append([]string{"sudo"}, argv...)
			}
			_, err := output(ctx, argv...)
			return err
		},
	}
}

// imageTools is sharp, what builds the inputs and grades the outputs, and the
// system codecs that crawl loads, most of which come with the graders.
func imageTools() []tool {
	sharp := tool{
		name: "sharp",
		probe: func(l *lab) []string {
			return []string{
				"node", "-p", "require(process.argv[1]).version", filepath.Join(l.sharp(), "node_modules/sharp/package.json"),
			}
		},
		install: func(ctx context.Context, l *lab) error {
			_, err := output(ctx, "npm", "install", "--prefix", l.sharp(), "sharp")
			return err
		},
	}
	return []tool{
		program("nodejs", "node"), program("npm", "npm"), sharp, debian("python3-pil"), debian("libturbojpeg0"),
		debian("libdeflate0"), debian("libjpeg-turbo-progs"), debian("webp"), debian("libavif-bin"),
	}
}

// sharp is the folder that sharp is installed in. Scripts must be there to import it.
func (l *lab) sharp() string { return filepath.Join(l.cache, "sharp") }

// install installs what the jobs lack, and returns the versions of all they use.
func (l *lab) install(ctx context.Context, chosen []job) (string, error) {
	tools := []tool{debian("nginx"), debian("time")}
	for _, j := range chosen {
		for _, t := range j.needs {
			if !slices.ContainsFunc(tools, func(other tool) bool { return other.name == t.name }) {
				tools = append(tools, t)
			}
		}
	}
	versions, number := goVersions(), regexp.MustCompile(`\d+(\.\d+)+`)
	for _, t := range tools {
		printed, err := output(ctx, t.probe(l)...)
		if err != nil {
			log.Printf("installing %s", t.name)
			if err := t.install(ctx, l); err != nil {
				return "", err
			}
			printed, err = output(ctx, t.probe(l)...)
			if err != nil {
				return "", err
			}
		}
		versions = append(versions, t.name+" "+number.FindString(printed))
	}
	return "Versions: " + strings.Join(versions, ", "), nil
}

// goVersions names the compiler and the peers that are built into this program.
func goVersions() []string {
	versions := []string{runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if match := regexp.MustCompile(`/(colly|pond)/`).FindStringSubmatch(dep.Path); match != nil {
				versions = append(versions, match[1]+" "+dep.Version)
			}
		}
	}
	return versions
}

package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// The usual causes of a [StartError].
var (
	ErrNotInstalled = errors.New("no browser was found: install chromium-headless-shell, Chromium, Chrome or Edge")
	ErrRoot         = errors.New("the browser has no sandbox under the root user, so it starts only when asked for")
)

// Check returns the reason, if one can be told without trying, why a browser with these options would not start.
func Check(opts Options) error {
	_, err := Find(opts.Path)
	if err == nil && os.Geteuid() == 0 && !opts.AllowRoot {
		return ErrRoot
	}
	return err
}

// Find returns the program that path names or, if path is empty, the best browser that is installed.
func Find(path string) (string, error) {
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("the browser cannot be run: %w", err)
		}
		return found, nil
	}
	for _, name := range candidates() {
		if found, err := exec.LookPath(name); err == nil {
			return found, nil
		}
	}
	return "", ErrNotInstalled
}

// candidates lists the headless shell first, because it needs half the processor time of a whole browser.
func candidates() []string {
	names := []string{
		"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell",
		"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome",
		"microsoft-edge-stable", "microsoft-edge", "msedge",
	}
	switch runtime.GOOS {
	case "darwin":
		for _, folder := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
				names = append(names, filepath.Join(folder, app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, program := range []string{
			`Chromium\Application\chrome.exe`,
			`Google\Chrome\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, variable := range []string{"LocalAppData", "ProgramFiles", "ProgramFiles(x86)"} {
				if folder := os.Getenv(variable); folder != "" {
					names = append(names, filepath.Join(folder, program))
				}
			}
		}
	}
	return names
}

package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/crawl/cmd/crawl/internal/demosite"
)

// demoAddress is tried before a random port. It keeps the URLs the same, so that a stopped demo can resume.
const demoAddress = "127.0.0.1:28417"

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline against a built-in site on loopback",
		Long: "Serve a small shop of photographs on loopback, crawl it, and resize its pictures.\n" +
			"The results go to a new temporary folder unless -o names one.\n" + flagsApply,
		Args: exactArgs(0),
	}
	settings := addSettings(cmd)
	onlyServe := cmd.Flags().Bool("serve", false, "only serve the site, until Ctrl-C, for the tutorial")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		url, stop, err := serveDemo()
		if err != nil {
			return err
		}
		defer stop()
		if *onlyServe {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer release()
			fmt.Fprintf(a.stdout, "Serving the demo site at %s until Ctrl-C.\n", url)
			<-ctx.Done()
			return nil
		}
		if !cmd.Flags().Changed("size") && !cmd.Flags().Changed("profile") {
			err = cmd.Flags().Set("size", "800,320")
		}
		p, errProfile := settings.profile([]string{url})
		if err := errors.Join(err, errProfile); err != nil {
			return err
		}
		if !cmd.Flags().Changed("output") {
			p.Output, err = os.MkdirTemp("", "crawl-demo-")
			if err != nil {
				return err
			}
		}
		return a.crawl(cmd.Context(), p)
	}
	return cmd
}

func serveDemo() (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", demoAddress)
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: demosite.Handler(), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // If serving fails, the crawl fails and reports it.
	return "http://" + listener.Addr().String() + "/", func() { _ = server.Close() }, nil
}

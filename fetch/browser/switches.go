package browser

import (
	"fmt"
	"strings"
)

// drawingScale returns the size at which pages are drawn. Their layout is the same at any size, and without
// screenshots nobody looks at the pixels.
func drawingScale(opts Options) float64 {
	if opts.Pictures {
		return 1
	}
	return 0.1
}

// switches returns the browser's command line.
func switches(opts Options) []string {
	args := []string{
		"--headless", "--no-startup-window", "--no-first-run", "--hide-scrollbars", "--mute-audio",
		fmt.Sprintf("--window-size=%.0f,%.0f", windowWidth*drawingScale(opts), windowHeight*drawingScale(opts)),

		// No network. The proxy takes all that is not intercepted, loopback too, and its own name does not resolve.
		"--proxy-server=http://proxy.invalid:9",
		"--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic", "--no-pings", "--block-new-web-contents",

		// Nothing of the user's desktop, and no work of the browser's own.
		"--disable-background-networking", "--disable-component-update", "--disable-default-apps",
		"--disable-extensions", "--disable-sync", "--disable-breakpad", "--deny-permission-prompts",
		"--password-store=basic", "--use-mock-keychain", "--disable-gpu", "--disable-dev-shm-usage",

		// Every tab runs at full speed.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding", "--disable-ipc-flooding-protection", "--disable-hang-monitor",

		// A page is gone before the optimizing compilers have earned back their time.
		fmt.Sprintf("--js-flags=--max-optimized-bytecode-size=0 --max-old-space-size=%d", opts.scriptHeap>>20),
		"--disable-features=" + strings.Join([]string{
			// These would discard or duplicate what a tab can use again for its next page.
			"BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance",
			"SpareRendererForSitePerProcess",
			// This would put several tabs in one process, where one page's crash is that of all.
			"ProcessPerSiteUpToMainFrameThreshold",
			// These use the local network or Google's servers.
			"WebRtcHideLocalIpsWithMdns", "MediaRouter", "Translate", "OptimizationHints",
		}, ","),
	}
	if !opts.Pictures {
		// Refusing the requests instead would make pages swap in their "broken picture" placeholders.
		args = append(args, "--blink-settings=imagesEnabled=false", "--disable-remote-fonts")
	}
	return args
}

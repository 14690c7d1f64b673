package browser

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"
)

// TestNothingLeavesTheBrowser has a page try every way round the Fetcher, aimed at listeners of the test's own.
func TestNothingLeavesTheBrowser(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"the best browser": "", "a whole browser": "chromium"} {
		t.Run(name, func(t *testing.T) {
			b, jar := newBrowser(t, Options{Path: path})
			var contacts atomic.Int32
			addresses := strings.NewReplacer("$TCP", listenTCP(t, &contacts), "$UDP", listenUDP(t, &contacts))

			s := newSite(jar)
			s.serve("/worker.js", "text/javascript",
				addresses.Replace(`fetch("http://$TCP/worker"); new WebSocket("ws://$TCP/worker")`))
			// On https, so that the page has service workers and WebTransport. Loopback is not mixed content.
			p := s.page("https://site.test/", addresses.Replace(escapeAttempts))
			p.WaitFor = "p"
			if result := render(t, b, p); paragraphs(result) != "tried" {
				t.Errorf("the page shows %q", paragraphs(result))
			}
			if s.timesRequested("/fetch") != 1 {
				t.Errorf("the plain request did not reach the fetcher: %v", s.requested)
			}
			if n := contacts.Load(); n > 0 {
				t.Errorf("the browser reached the listeners %d times", n)
			}
		})
	}
}

const escapeAttempts = `
	const add = (html) => document.body.append(document.createRange().createContextualFragment(html));
	const attempts = [
		() => fetch("http://$TCP/fetch"),
		() => navigator.sendBeacon("http://$TCP/beacon"),
		() => open("http://$TCP/popup"),
		() => add("<iframe src=http://$TCP/frame></iframe>"),
		() => add("<iframe sandbox=allow-scripts srcdoc='<script>fetch(\"http://$TCP/sandboxed\")<\/script>'></iframe>"),
		() => add("<link rel=preconnect href=http://$TCP><link rel=prefetch href=http://$TCP/prefetch>"),
		() => add('<script type=speculationrules>{"prefetch": [{"urls": ["http://$TCP/a"]}],' +
			'"prerender": [{"urls": ["http://$TCP/b"]}]}<\/script>'),
		() => new Worker("/worker.js"),
		() => new SharedWorker(URL.createObjectURL(new Blob(['fetch("http://$TCP/shared")']))),
		() => navigator.serviceWorker.register("/worker.js"),
		() => new Promise((done) => new WebSocket("ws://$TCP/socket").onclose = done),
		() => new WebTransport("https://$UDP/transport").ready,
		async () => {
			const peer = new RTCPeerConnection({iceServers: [
				{urls: "stun:$UDP"}, {urls: ["turn:$UDP", "turn:$TCP?transport=tcp"], username: "a", credential: "b"}]});
			peer.createDataChannel("data");
			await peer.setLocalDescription();
		},
	];
	Promise.allSettled(attempts.map(async (attempt) => attempt())).then(() => {
		let ticks = 0; // an interval is not run early, so what has no end to wait for gets real time
		setInterval(() => ++ticks === 6 && show("tried"), 100);
	});`

func listenTCP(t *testing.T, contacts *atomic.Int32) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			contacts.Add(1)
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func listenUDP(t *testing.T, contacts *atomic.Int32) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		if _, _, err := conn.ReadFrom(make([]byte, 1500)); err == nil {
			contacts.Add(1)
		}
	}()
	return conn.LocalAddr().String()
}

package download_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// secret is in every password, token and cookie of these tests.
const secret = "s3cr3t-Zq"

func basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+secret))
}

// keepsSecrets fails the test if the secret is in the process's messages or in any byte of the output.
func keepsSecrets(t *testing.T, d *e2e.Dir, p *e2e.Process) {
	t.Helper()
	check := func(place string, data []byte) {
		for _, form := range []string{secret, basic()[len("Basic "):]} {
			if at := bytes.Index(data, []byte(form)); at >= 0 {
				t.Errorf("%s holds a secret: %q", place, data[max(at-80, 0):at+len(form)])
			}
		}
	}
	check("the log", []byte(p.Stdout+p.Stderr))
	root := os.DirFS(filepath.Join(d.Path, e2e.Out))
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		if unpacked, notPacked := gzip.NewReader(bytes.NewReader(data)); notPacked == nil {
			data, err = io.ReadAll(unpacked)
		}
		check(name, append(data, name...))
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestCredentialsGoToTheirOriginAndNowhereElse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		header, value string
		args          []string // in which @ is the server's address, as in the file
		file          string
	}{
		"header":        {"X-Token", secret, []string{"-H", "X-Token: " + secret, "in"}, "http://@/a"},
		"scoped header": {"X-Token", secret, []string{"-H", "http://@ X-Token: " + secret, "http://@/a"}, ""},
		"user":          {"Authorization", basic(), []string{"--user", "ann:" + secret, "http://@/a"}, ""},
		"login in URL":  {"Authorization", basic(), []string{"http://ann:" + secret + "@@/a"}, ""},
		"login in list": {"Authorization", basic(), []string{"in"}, "http://ann:" + secret + "@@/a"},
		"list header":   {"X-Token", secret, []string{"in"}, "http://@/a\n  header=X-Token: " + secret},
		"list login":    {"Authorization", basic(), []string{"in"}, "http://@/a\n  http-user=ann\n  http-passwd=" + secret},
		"table":         {"Authorization", basic(), []string{"in"}, "url,size\nhttp://ann:" + secret + "@@/a,1"},
		"netrc": {
			"Authorization", basic(), []string{"--netrc", "http://@/a"}, "machine 127.0.0.1 login ann password " + secret,
		},
		"cookies": {
			"Cookie", "id=" + secret, []string{"--cookies", "in", "http://@/a"},
			"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t" + secret,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			other := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
			elsewhere := other.URL
			if name == "netrc" || name == "cookies" { // which go by host, whatever the port
				elsewhere = strings.Replace(elsewhere, "127.0.0.1", "localhost", 1)
			}
			s := e2e.NewServer(t, e2e.Routes{
				"/a": e2e.Redirect("/b"),
				"/b": e2e.Status(302, "Location", elsewhere+"/c", "Set-Cookie", "session="+secret+"; Path=/b"),
			})
			address, d := strings.NewReplacer("@@", "@"+s.Listener.Addr().String(), "@",
				s.Listener.Addr().String()), e2e.NewDir(t)
			d.Write("in", address.Replace(c.file)+"\n")
			d.Env = []string{"NETRC=in"}
			args := []string{"-p", "download", "--allow-private", "--warc", "-v"}
			for _, arg := range c.args {
				args = append(args, address.Replace(arg))
			}
			keepsSecrets(t, d, d.Run(0, args...))
			d.Saved(s.URL+"/a", "/c")
			for _, hit := range s.Hits("/") {
				if got := hit.Header.Get(c.header); got != c.value {
					t.Errorf("%s got %q", hit.Target, got)
				}
			}
			if got := other.Hits("/")[0].Header.Get(c.header); got != "" {
				t.Errorf("the other origin got %q", got)
			}
		})
	}
}

func TestSecretsStayOutOfFailures(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, nil), e2e.NewDir(t)
	login := "http://ann:" + secret + "@"
	d.Write("urls.txt", strings.Join([]string{
		login + "[bad", "ftp://ann:" + secret + "@files.test/a", login + s.Listener.Addr().String() + "/gone",
		s.URL + "/a", "  header=" + secret, s.URL + "/b", "  ftp-passwd=" + secret, s.URL + "/c\t" + login + "[bad",
	}, "\n"))
	keepsSecrets(t, d, d.Run(3, "-p", "download", "-v", "urls.txt"))

	d = e2e.NewDir(t)
	d.Write("rows.csv", "url,caption\n"+login+s.Listener.Addr().String()+"/gone,text\n")
	keepsSecrets(t, d, d.Start("-p", "dataset", "--allow-private", "-v", "rows.csv").Wait())
}

func TestWithSeveralOriginsACredentialMustNameItsOwn(t *testing.T) {
	t.Parallel()
	a, b, d := e2e.NewServer(t, nil), e2e.NewServer(t, nil), e2e.NewDir(t)
	d.Write("urls.txt", a.List("/%d", 5000)+b.URL+"\n")
	keepsSecrets(t, d, d.Run(2, "-p", "download", "-H", "X-Token: "+secret, "urls.txt").Says("several origins"))
	if n := len(a.Hits("/")) + len(b.Hits("/")); n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestRetryTakesTheCredentialThatWasMissing(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.InTurn(e2e.Status(401), e2e.Echo)}), e2e.NewDir(t)
	d.Write("urls.txt", s.URL+"/a\n")
	d.Run(3, "-p", "download", "urls.txt").Says("crawl retry")
	keepsSecrets(t, d, d.Run(0, "retry", "--user", "ann:"+secret))
	if got := s.Hits("/a")[1].Header.Get("Authorization"); got != basic() {
		t.Errorf("the server got %q", got)
	}
}

// trusting returns a TLS server, and a directory that holds its authority as ca.pem.
func trusting(t *testing.T) (*e2e.Server, *e2e.Dir) {
	s, d := e2e.NewUnstartedServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	s.EnableHTTP2 = true
	s.StartTLS()
	d.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	return s, d
}

func TestAnAuthorityOfOnesOwn(t *testing.T) {
	t.Parallel()
	s, d := trusting(t)
	d.Run(3, s.URL+"/a")
	d.Ended(s.URL+"/a", "failed tls", "--ca-cert")
	d.Run(0, "--ca-cert", "ca.pem", s.URL+"/a") // following the advice is enough
	d.Saved(s.URL+"/a", "/a")
}

// relay joins a proxy's client to the one server that the test's proxies lead to.
func relay(client net.Conn, to *e2e.Server) {
	defer client.Close()
	server, err := net.Dial("tcp", to.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func TestAnHTTPProxy(t *testing.T) {
	t.Parallel()
	s, d := trusting(t)
	proxy := e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != basic():
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			e2e.Echo(w, r)
		default:
			if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
				relay(client, s)
			}
		}
	}})
	plain := strings.Replace(s.URL, "https", "http", 1) + "/plain"
	d.Run(3, "-p", "download", "-o", "refused", "--proxy", proxy.URL, s.URL+"/a").Says("407", "--proxy")
	keepsSecrets(t, d, d.Run(0, "-p", "download", "-v", "--warc", "--ca-cert", "ca.pem", "--proxy",
		"http://ann:"+secret+"@"+proxy.Listener.Addr().String(), s.URL+"/a", plain))
	d.Saved(s.URL+"/a", "/a")
	d.Saved(plain, plain)
	if hits := s.Hits("/a"); len(proxy.Hits("127.0.0.1:")) != 2 || hits[0].Header.Get("Proxy-Authorization") != "" {
		t.Errorf("the proxy got %v and the server %v", proxy.Targets(), hits)
	}
}

func TestASOCKS5Proxy(t *testing.T) {
	t.Parallel()
	s, d := trusting(t)
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Close()
	asked := make(chan string, 1)
	go func() {
		client, err := proxy.Accept()
		if err != nil {
			return
		}
		read := func(n byte) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(client, data)
			return data
		}
		read(read(2)[1])
		_, _ = client.Write([]byte{5, 2})
		login := string(read(read(2)[1])) + ":" + string(read(read(1)[0]))
		_, _ = client.Write([]byte{1, 0})
		request := read(10)
		asked <- login + "@" + (&net.TCPAddr{IP: request[4:8], Port: int(binary.BigEndian.Uint16(request[8:]))}).String()
		_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		relay(client, s)
	}()
	keepsSecrets(t, d, d.Run(0, "-p", "download", "--ca-cert", "ca.pem", "--proxy",
		"socks5://ann:"+secret+"@"+proxy.Addr().String(), s.URL+"/a"))
	d.Saved(s.URL+"/a", "/a")
	if got := <-asked; got != "ann:"+secret+"@"+s.Listener.Addr().String() {
		t.Errorf("the proxy was asked for %s", got)
	}
}

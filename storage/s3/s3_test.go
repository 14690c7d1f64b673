package s3

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"example.com/crawl/storage/files"
)

// A rule sees each request first, and returns true if it has answered it.
type rule func(http.ResponseWriter, *http.Request) bool

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// serve starts a store in memory, over TLS, and replaces the machine's AWS settings with dummy ones for it.
func serve(t *testing.T, first rule) *httptest.Server {
	memory := s3mem.New()
	must(t, memory.CreateBucket("bucket"))
	store := gofakes3.New(memory).Server()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !first(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for name, value := range map[string]string{
		"CA_BUNDLE": writeFile(t, string(certificate)), "ENDPOINT_URL": server.URL, "REGION": "us-east-1",
		"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "EC2_METADATA_SERVICE_ENDPOINT": server.URL,
		"CONFIG_FILE": os.DevNull, "SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv("AWS_"+name, value)
	}
	return server
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
	return true
}

func open(t *testing.T) (*Store, error) {
	quick := settings{quickTries: 1, firstPause: time.Millisecond, retryFor: time.Minute, stallTimeout: 2 * time.Second}
	quick.dialTCP = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			return nil, errors.New("refusing to leave the test's server for " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	s, err := newStore("s3://bucket/team", t.TempDir(), quick)
	must(t, err)
	return s, s.Check(t.Context())
}

// roundTrip writes a file and reads it back.
func roundTrip(t *testing.T, content string) {
	t.Helper()
	s, err := open(t)
	must(t, err)
	must(t, s.Publish(t.Context(), []files.Move{{File: files.Staged{Path: writeFile(t, content)}, Name: "a.txt"}}))
	got, err := files.Output{Store: s}.Read(t.Context(), "a.txt")
	must(t, err)
	if string(got) != content {
		t.Errorf("read %d bytes that differ from the %d written", len(got), len(content))
	}
}

func TestBucketWithObjectLockAndPrefixPolicyInAnotherRegion(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		switch query := r.URL.Query(); {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-2/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-2")
			return refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		case query.Has("prefix") && !strings.HasPrefix(query.Get("prefix"), "team/"):
			return refuse(w, http.StatusForbidden, "AccessDenied")
		case r.Method == http.MethodPut && r.Header.Get("Content-MD5") == "":
			return refuse(w, http.StatusBadRequest, "InvalidRequest")
		}
		return false
	})
	roundTrip(t, "")
	roundTrip(t, strings.Repeat("0123456789abcdef", 1<<20+1)) // in two parts
}

func TestSlowDownStallAndBrokenReadAreOutlasted(t *testing.T) {
	var puts, gets atomic.Int64
	serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			n := puts.Add(1)
			if n == 1 {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			}
			return n <= 4 && refuse(w, http.StatusServiceUnavailable, "SlowDown")
		}
		if strings.HasSuffix(r.URL.Path, "a.txt") && gets.Add(1) == 1 {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", "7")
			fmt.Fprint(w, "con")
			return true
		}
		return false
	})
	roundTrip(t, "content")
}

func TestRoleRegionAndEndpointFromTheConfigFile(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && r.PostFormValue("RoleArn") == "arn:aws:iam::123456789012:role/writer" {
			fmt.Fprint(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>writer</AccessKeyId>
				<SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken>
				<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
			return true
		}
		signature := r.Header.Get("Authorization")
		allowed := strings.Contains(signature, "Credential=writer/") && strings.Contains(signature, "/eu-north-1/")
		return !allowed && refuse(w, http.StatusForbidden, "AccessDenied")
	})
	for _, name := range []string{"ENDPOINT_URL", "REGION", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY"} {
		must(t, os.Unsetenv("AWS_"+name))
	}
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, `[default]
role_arn = arn:aws:iam::123456789012:role/writer
source_profile = user
region = eu-north-1
endpoint_url = `+server.URL+`
[profile user]
aws_access_key_id = dummy
aws_secret_access_key = dummy
`))
	roundTrip(t, "content")
}

func TestInstanceRoleIsAskedForOnlyIfAnnounced(t *testing.T) {
	var asked atomic.Bool
	serve(t, func(w http.ResponseWriter, _ *http.Request) bool {
		asked.Store(true)
		return refuse(w, http.StatusForbidden, "AccessDenied")
	})
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	for _, disabled := range []string{"", "true", "false"} {
		t.Setenv("AWS_EC2_METADATA_DISABLED", disabled)
		_, err := open(t)
		announced := disabled == "false"
		if err == nil || asked.Load() != announced || strings.Contains(err.Error(), "AWS_ACCESS_KEY_ID") == announced {
			t.Errorf("with AWS_EC2_METADATA_DISABLED=%s: asked %v, and got %v", disabled, asked.Load(), err)
		}
	}
}

func TestSplit(t *testing.T) {
	for address, want := range map[string][2]string{
		"s3://b": {"b", ""}, "s3://b/": {"b", ""}, "s3://b//x/y/": {"b", "x/y"}, "s3://b/../x y": {"b", "x y"},
	} {
		if bucket, prefix := Split(address); [2]string{bucket, prefix} != want {
			t.Errorf("%s is %q and %q, want %q", address, bucket, prefix, want)
		}
	}
}

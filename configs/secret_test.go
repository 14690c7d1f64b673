package configs

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSecretsNeverShow(t *testing.T) {
	t.Setenv("TOKEN", "hunter2")
	for text, withheldCount := range map[string]int{
		`http: {headers: ["Authorization: Bearer hunter2", "https://a.test X-Key: ${TOKEN}"]}`:        1,
		`http: {user: ["hunter2:", "https://a.test me:${TOKEN}", "https://b.test ${TOKEN}:hunter2"]}`: 2,
		`rules: [{match: a, headers: {Cookie: hunter2}}]`:                                             1,
		`seeds: ["https://me:hunter2@a.test/", "http://me:${TOKEN}@b.test"]`:                          1,
		`http: {proxy: "http://me:hunter2@a.test:8080"}`:                                              1,
		`http: {proxy: "http://hunter2@a.test:8080"}`:                                                 1,
		`cluster: "postgres://me:hunter2@${TOKEN}/db"`:                                                1,
		`cluster: "postgres://me:a@/hunter2@a.test/db"`:                                               1,
		`cluster: "postgres://a.test/db?password=hunter2&sslmode=none"`:                               1,
		`cluster: "postgres://me:${TOKEN}@a.test:5432/db"`:                                            0,
		`cluster: "postgres://me@a.test:5432/db"`:                                                     0,
	} {
		p := mustParse(t, text)
		stored := marshal(t, p)
		asJSON, err := json.Marshal(p)
		if shown := fmt.Sprintf("%[1]v %+[1]v %#[1]v %s %s %v", *p, stored, asJSON, err); strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows its secret in\n%s", text, shown)
		}
		if _, err := parseValid(stored); (err != nil) != (withheldCount > 0) {
			t.Errorf("%s: loading it again gives %v", text, err)
		}
		again, withheld, err := ParseStored([]byte(stored))
		if err != nil || len(withheld) != withheldCount || again.Validate() != nil {
			t.Errorf("%s: stored, it gives %q, %v; want %d withheld", text, withheld, err, withheldCount)
		}
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, text := range []string{
		`http: {headers: "Bearer hunter2"}`,
		`http: {headers: "A: hunter2${"}`,
		`http: {headers: "https://me:hunter2@a.test A: b"}`,
		`http: {user: hunter2}`,
		`http: {proxy: "me:hunter2@a.test"}`,
		`http: {headers: ["A: hunter2" }`,
		`cluster: "host=a password=hunter2"`,
	} {
		if _, err := parseValid(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestSecretValues(t *testing.T) {
	t.Setenv("TOKEN", "p@ss w/rd")
	p := mustParse(t, `
seeds: ["https://me:a%40b@a.test:8443/x@y"]
http:
  headers: ["https://api.test/ Authorization: Bearer ${TOKEN} $${KEPT} $5", "Referer: https://a.test/"]
  proxy: http://me:${TOKEN}@proxy.test`)
	name, password := p.HTTP.User[0].Reveal()
	auth, referer := p.HTTP.Headers[0], p.HTTP.Headers[1]
	got := []string{
		p.Seeds[0], p.HTTP.User[0].Origin, name, password, auth.Origin, auth.Value.Reveal(), referer.Value.Reveal(),
		p.HTTP.Proxy.Reveal(),
	}
	want := []string{"https://a.test:8443/x@y", "https://a.test:8443", "me", "a@b", "https://api.test",
		"Bearer p@ss w/rd ${KEPT} $5",
		"https://a.test/", "http://me:p%40ss%20w%2Frd@proxy.test"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !auth.IsCredential() || referer.IsCredential() {
		t.Errorf("IsCredential: Authorization %t, Referer %t", auth.IsCredential(), referer.IsCredential())
	}
}

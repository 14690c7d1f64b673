package configs

import (
	"regexp"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

// FormLogin says how to sign in through a site's own form, before the first page is fetched.
type FormLogin struct {
	// URL is the page that has the form.
	URL string `yaml:"url"`
	// Fields maps the names of the form's inputs to what to type. ${VAR} reads the environment. The form's other
	// inputs, hidden ones too, are sent as they are.
	Fields LoginFields `yaml:"fields"`
	// Expect is a CSS selector that is on a page only while signed in. When it goes missing, the job signs in again.
	Expect string `yaml:"expect"`
}

// IsZero reports whether no login was given.
func (l FormLogin) IsZero() bool { return l.URL == "" && l.Fields == nil && l.Expect == "" }

// LoginFields is what to type into a form. In YAML it is a mapping from name to value.
type LoginFields []LoginField

// LoginField is what to type into one input.
type LoginField struct {
	Name  string
	Value Secret
}

// newLoginField reads a value as a profile writes it. A literal is withheld like any secret, unless its name shows
// that it only says who signs in.
func newLoginField(name, written string) (LoginField, error) {
	field := LoginField{Name: name}
	if err := field.Value.UnmarshalText([]byte(written)); err != nil {
		return field, err
	}
	const open = `(?i)(^log|login|user|name|mail|account|remember\w*)(_?id)?\]?$`
	if field.Value.shown == withheld && regexp.MustCompile(open).MatchString(name) {
		field.Value.shown = written
	}
	return field, nil
}

func (p *Profile) checkLogin() error {
	login := p.Login
	if login.IsZero() {
		return nil
	}
	_, errURL := weburl.Parse(login.URL)
	err := p.refuse([]refusal{
		{errURL != nil || !isWebAddress(login.URL), "login.url", "must be the URL of the page that has the form"},
		{len(login.Fields) == 0, "login.fields", "must say what to type, as in {user: ann, password: '${PASSWORD}'}"},
	})
	if err != nil {
		return err
	}
	for _, field := range login.Fields {
		if err := field.Value.check(); err != nil {
			return p.errorAt("login.fields."+field.Name, err)
		}
	}
	if login.Expect == "" {
		return nil
	}
	if _, err := extract.CompileMarker(login.Expect); err != nil {
		return p.errorAt("login.expect", err)
	}
	return nil
}

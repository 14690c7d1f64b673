package cookies

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/crawl/fetch/weburl"
)

// Load adds the cookies in the text of a Netscape cookies.txt. An error never quotes the text.
func (j *Jar) Load(text string) error {
	if strings.IndexAny(strings.TrimSpace(text), "[{") == 0 {
		return errors.New("it is JSON; export the cookies in the Netscape cookies.txt format")
	}
	j.used.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, httpOnly := strings.CutPrefix(strings.TrimLeft(line, " "), "#HttpOnly_")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		u, c, err := parseLine(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		if u.IsZero() {
			continue // a browser's own page or a local file, which no request can match
		}
		name := siteName(u)
		if j.loaded[name] == nil {
			j.loaded[name] = &site{}
		}
		c.HTTPOnly = httpOnly
		j.loaded[name].set(u, c)
	}
	return nil
}

func parseLine(line string) (weburl.URL, Cookie, error) {
	fields := strings.Split(line, "\t")
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	if len(fields) == 6 { // an editor trimmed the tab before an empty value
		fields = append(fields, "")
	}
	if len(fields) < 7 {
		return weburl.URL{}, Cookie{}, errors.New("a cookie needs seven fields with tabs between them: " +
			"domain, subdomains, path, secure, expiry, name, value")
	}
	host := strings.TrimPrefix(fields[0], ".")
	if addr, _ := netip.ParseAddr(host); addr.Is6() {
		host = "[" + host + "]"
	}
	u, _ := weburl.Parse("https://" + host)
	c := Cookie{
		Subdomains: strings.EqualFold(fields[1], "TRUE"),
		Path:       fields[2],
		Secure:     strings.EqualFold(fields[3], "TRUE"),
		Name:       fields[5],
		Value:      fields[6],
	}
	if !httpguts.ValidHeaderFieldValue(c.Name + c.Value) {
		return u, c, errors.New("the cookie holds a control character")
	}
	// Exporters write 0, -1 or nothing for a session cookie, and some write fractions or smaller units than seconds.
	expiry, err := strconv.ParseFloat(fields[4], 64)
	if err != nil && fields[4] != "" {
		return u, c, errors.New("the fifth field is not a time in seconds")
	}
	if expiry > 0 && expiry < 1e11 {
		c.Expires = time.Unix(int64(expiry), 0)
	}
	return u, c, nil
}

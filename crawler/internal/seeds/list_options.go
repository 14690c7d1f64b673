package seeds

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
)

// supportedOptions names the options that a list's entry obeys.
const supportedOptions = "out dir checksum header referer user-agent http-user http-passwd priority timeout"

// tuningOptions names the rest of what aria2 reads from a list, and writes with --save-session, less its options for
// proxies. They tune a transfer or concern other protocols: without them the same file lands in the same place.
const tuningOptions = `allow-overwrite allow-piece-length-change always-resume async-dns auto-file-renaming
	check-integrity conditional-get connect-timeout content-disposition-default-utf8 continue dry-run enable-async-dns6
	enable-http-keep-alive enable-http-pipelining enable-mmap enable-peer-exchange file-allocation follow-metalink
	follow-torrent force-save hash-check-only http-accept-gzip http-auth-challenge http-no-cache index-out
	lowest-speed-limit max-connection-per-server max-download-limit max-file-not-found max-mmap-limit
	max-resume-failure-tries max-tries max-upload-limit min-split-size no-file-allocation-limit no-netrc no-proxy
	no-want-digest-header parameterized-uri pause pause-metadata piece-length proxy-method realtime-chunk-checksum
	remote-time remove-control-file retry-wait reuse-uri rpc-save-upload-metadata save-not-found seed-ratio seed-time
	select-file split ssh-host-key-md stream-piece-selector uri-selector use-head`

// optionKind says how an option of a list is treated.
type optionKind int

const (
	unknownOption optionKind = iota
	supportedOption
	tuningOption
	proxyOption
)

func kindOfOption(name string) optionKind {
	isIn := func(list string) bool {
		for listed := range strings.FieldsSeq(list) {
			if listed == name {
				return true
			}
		}
		return false
	}
	family, _, _ := strings.Cut(name, "-")
	switch {
	case name == "gid" || isIn(supportedOptions):
		return supportedOption
	case slices.Contains([]string{"all-proxy", "http-proxy", "https-proxy"}, name):
		return proxyOption
	case isIn(tuningOptions), family != name && slices.Contains([]string{"bt", "ftp", "metalink"}, family):
		return tuningOption
	case strings.HasSuffix(name, "-proxy-user"), strings.HasSuffix(name, "-proxy-passwd"):
		return tuningOption
	}
	return unknownOption
}

// cutOption splits "name=value". No URL starts that way, so the indentation that aria2 demands is not needed to
// tell the two apart.
func cutOption(text string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(text, "=")
	if !ok || strings.ContainsAny(name, "/.") {
		return "", "", false
	}
	name = strings.TrimPrefix(strings.ToLower(trim(name)), "--")
	isWord := name != "" && len(name) < 40 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
	return name, trim(value), isWord
}

// looksLikeOption reports whether text that is not "name=value" was meant as an option or a header.
func looksLikeOption(text string) bool {
	text = strings.ToLower(text)
	end := strings.IndexAny(text+" ", " \t:=")
	name := text[:end]
	isHeader := strings.HasPrefix(text[end:], ": ") && httpguts.ValidHeaderFieldName(name) && name != "http" &&
		name != "https"
	return isHeader || name == "-h" || name == "authorization" || name == "cookie" ||
		end < len(text) && kindOfOption(strings.TrimPrefix(name, "--")) != unknownOption && !isAddress(text)
}

// setOption applies one option. Its errors never quote a header or a password.
func (e *entry) setOption(name, value string, hasProxy bool) error {
	e.size += len(name) + len(value)
	switch kind := kindOfOption(name); {
	case e.size > MaxLine:
		return errTooLong
	case !utf8.ValidString(value):
		return errNotUTF8
	case kind == unknownOption:
		return errors.New("this option is not supported; those that are: " + strings.ReplaceAll(supportedOptions, " ", ", "))
	case kind == proxyOption && value != "" && !hasProxy:
		return errors.New("a job has one proxy, and the URL is not fetched without one: set http.proxy")
	case kind != supportedOption:
		e.Ignored = append(e.Ignored, name+"=")
		return nil
	}
	return e.setSupportedOption(name, value)
}

func (e *entry) setSupportedOption(name, value string) (err error) {
	switch name {
	case "gid": // aria2's own number for the entry, which is not worth a warning
	case "out":
		e.Out = value
	case "dir":
		e.dir = value
	case "checksum":
		algorithm, digits, ok := strings.Cut(value, "=")
		if !ok {
			algorithm, digits = "", value
		}
		e.Checksum, err = ParseChecksum(algorithm, digits)
	case "header":
		err = e.addHeader(value)
	case "referer":
		if value == "*" { // aria2's way to say the URL itself
			value = e.URL.String()
		}
		err = e.addHeader("Referer: " + value)
	case "user-agent":
		err = e.addHeader("User-Agent: " + value)
	case "http-user":
		password, _ := e.User.Password()
		e.User = url.UserPassword(value, password)
	case "http-passwd":
		e.User = url.UserPassword(e.User.Username(), value)
	case "priority":
		e.Priority, err = strconv.Atoi(value)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", value)
		}
	case "timeout":
		err = e.setTimeout(value)
	}
	return err
}

func (e *entry) setTimeout(value string) (err error) {
	e.Timeout, err = time.ParseDuration(value)
	if err != nil {
		e.Timeout, err = time.ParseDuration(value + "s")
	}
	if err != nil || e.Timeout <= 0 {
		return fmt.Errorf("%q is neither a number of seconds nor a duration such as 2m", value)
	}
	return nil
}

func (e *entry) addHeader(text string) error {
	name, value, ok := strings.Cut(text, ":")
	name, value = trim(name), trim(value)
	if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return errors.New(`a header is written "Name: value"`)
	}
	if e.Header == nil {
		e.Header = http.Header{}
	}
	e.Header.Add(name, value)
	return nil
}

package valkey

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An Option gives [Open] a setting that does not belong in a URL.
type Option func(*options)

// WithCredentials sets the user and password, in place of those in the URL. An
// empty user is the server's default user.
func WithCredentials(user, password string) Option {
	return func(o *options) { o.user, o.password = user, password }
}

// WithTLS connects with config, whatever the URL's scheme. Use it to present a
// client certificate.
func WithTLS(config *tls.Config) Option {
	return func(o *options) { o.tls = config.Clone() }
}

// ReadOnly opens an existing store at its newest commit, and writes nothing. Any
// number of processes can do so while a writer goes on.
//
// The servers keep that commit for the store until it is closed, or until
// [Store.Snapshot] has returned a newer one. After that its reads may fail with
// [store.ErrExpired], so that a server that follows the writer holds no old rows.
func ReadOnly() Option {
	return func(o *options) { o.readOnly = true }
}

type options struct {
	addresses      []string
	database       int
	name           string
	user, password string
	tls            *tls.Config
	timeout        time.Duration
	retries        int
	readOnly       bool
	segmentBytes   int64
}

const (
	defaultName    = "default"
	defaultPort    = "6379"
	defaultTimeout = 10 * time.Second
	defaultRetries = 6
)

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// parseURL quotes nothing from a URL that it cannot split, since any part of
// that may be the password.
func parseURL(raw string) (options, error) {
	o := options{name: defaultName, timeout: defaultTimeout, retries: defaultRetries, segmentBytes: segmentBytes}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return o, errors.New("the URL must look like valkey://[USER:PASSWORD@]HOST[:PORT], with any / ? # % in the password percent-encoded")
	}
	switch u.Scheme {
	case "valkey", "redis":
	case "valkeys", "rediss":
		o.tls = &tls.Config{MinVersion: tls.VersionTLS12, ServerName: u.Hostname()}
	default:
		return o, errors.New("the URL must begin with valkey://, or valkeys:// for TLS")
	}
	o.addresses = []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))}
	o.user = u.User.Username()
	o.password, _ = u.User.Password()
	if database := strings.TrimPrefix(u.Path, "/"); database != "" {
		if o.database, err = strconv.Atoi(database); err != nil || o.database < 0 {
			return o, errors.New("the URL's path must be a database number; name a store with ?name=NAME")
		}
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return o, errors.New("the URL's parameters must look like ?KEY=VALUE&KEY=VALUE")
	}
	for key, values := range query {
		for _, value := range values {
			if err := o.set(key, value); err != nil {
				return o, err
			}
		}
	}
	return o, nil
}

func (o *options) set(key, value string) (err error) {
	switch key {
	case "name":
		if o.name = value; !validName.MatchString(value) {
			return fmt.Errorf("name is %q, but must be letters, digits, dots, dashes and underscores", value)
		}
	case "addr":
		if _, _, err := net.SplitHostPort(value); err != nil {
			return fmt.Errorf("addr is %q, but must be HOST:PORT", value)
		}
		o.addresses = append(o.addresses, value)
	case "timeout":
		if o.timeout, err = time.ParseDuration(value); err != nil || o.timeout <= 0 {
			return fmt.Errorf("timeout is %q, but must be a positive duration such as 10s", value)
		}
	case "retries":
		if o.retries, err = strconv.Atoi(value); err != nil || o.retries < 0 {
			return fmt.Errorf("retries is %q, but must be 0 or more", value)
		}
	case "ca":
		return o.trust(value)
	default:
		return fmt.Errorf("the URL has the parameter %q, but only name, addr, timeout, retries and ca exist", key)
	}
	return nil
}

// trust makes the certificates in a PEM file the only authorities.
func (o *options) trust(path string) error {
	if o.tls == nil {
		return errors.New("the parameter ca needs the scheme valkeys://")
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	o.tls.RootCAs = x509.NewCertPool()
	if !o.tls.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return nil
}

// location names the store in messages, without credentials.
func (o *options) location() string {
	u := url.URL{Scheme: "valkey", Host: o.addresses[0]}
	if o.tls != nil {
		u.Scheme = "valkeys"
	}
	if o.database != 0 {
		u.Path = strconv.Itoa(o.database)
	}
	if o.name != defaultName {
		u.RawQuery = "name=" + o.name
	}
	return u.String()
}

package valkey_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

const secret = "hunter2"

func requireRefused(t *testing.T, want error, url string, opts ...valkey.Option) {
	t.Helper()
	_, err := valkey.Open(t.Context(), url, opts...)
	require.ErrorIs(t, err, want, url)
	require.NotContains(t, fmt.Sprintf("%v %+v", err, err), secret, url)
}

func TestBadURL(t *testing.T) {
	for _, url := range []string{
		"",
		"127.0.0.1:1",
		"http://:hunter2@127.0.0.1:1",
		"valkey://",
		"valkey://:hunter2@",
		"valkey://user:hunter2",
		"valkey://:hunter2@127.0.0.1:port",
		"valkey://:hunter2%zz@127.0.0.1:1",
		"valkey://user:hunter2/x@127.0.0.1:1",
		"valkey://user:1/hunter2@127.0.0.1:1",
		"valkey://user:1?hunter2@127.0.0.1:1",
		"valkey://user:1#hunter2@127.0.0.1:1",
		"valkey://127.0.0.1:1/hunter2",
		"valkey://127.0.0.1:1/-1",
		"valkey://127.0.0.1:1?password=hunter2",
		"valkey://127.0.0.1:1?name=a;b",
		"valkey://127.0.0.1:1?name={a}",
		"valkey://127.0.0.1:1?addr=nowhere",
		"valkey://127.0.0.1:1?timeout=5",
		"valkey://127.0.0.1:1?retries=-1",
		"valkey://127.0.0.1:1?ca=doc.go",
		"valkeys://127.0.0.1:1?ca=doc.go",
		"valkeys://127.0.0.1:1?ca=missing.pem",
	} {
		requireRefused(t, store.ErrArgument, url)
	}
}

func TestPassword(t *testing.T) {
	t.Parallel()
	const password = secret + "/@#"
	server := startServer(t, "--requirepass", password)
	requireRefused(t, store.ErrDenied, server.URL())
	requireRefused(t, store.ErrDenied, "valkey://:"+secret+"@"+server.Address)

	s := midStep(t, "valkey://:"+url.QueryEscape(password)+"@"+server.Address)
	require.Equal(t, server.URL(), fmt.Sprintf("%+v", s))
	require.NoError(t, s.Close())
	require.Equal(t, 1, stepOf(t, server.URL(), valkey.WithCredentials("", password)))
}

// TestLeastPrivilege uses the rights that the manual lists.
func TestLeastPrivilege(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	command(t, server, "ACL", "SETUSER", "trainer", "on", ">"+secret, "~suri:*", "&suri:*", "+@all", "-@dangerous", "+info", "+config|get")
	command(t, server, "ACL", "SETUSER", "reader", "on", ">"+secret, "~*", "&*", "+@all", "-@write")
	address := ":" + secret + "@" + server.Address
	require.NoError(t, midStep(t, "valkey://trainer"+address).Close())
	require.Equal(t, 1, stepOf(t, "valkey://trainer"+address))
	requireRefused(t, store.ErrDenied, "valkey://reader"+address)
}

func TestEchoedPasswordIsHidden(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rename-command", "HELLO", "", "--rename-command", "AUTH", "")
	requireRefused(t, store.ErrIO, "valkey://:"+secret+"@"+server.Address)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certFile, keyFile := selfSigned(t)
	settings := []string{"--port", "0", "--tls-port", "{port}", "--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-ca-cert-file", certFile}
	server := startServer(t, append(settings, "--tls-auth-clients", "no")...)
	requireRefused(t, store.ErrUnavailable, "valkeys://"+server.Address) // an unknown authority
	requireRefused(t, store.ErrUnavailable, server.URL())
	trusting := "valkeys://" + server.Address + "?ca=" + url.QueryEscape(certFile)
	require.NoError(t, midStep(t, trusting).Close())
	require.Equal(t, 1, stepOf(t, trusting))

	mutual := startServer(t, settings...)
	identity, err := tls.LoadX509KeyPair(certFile, keyFile)
	require.NoError(t, err)
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{identity}}
	config.RootCAs.AddCert(identity.Leaf)
	require.NoError(t, readStep(t, midStep(t, mutual.URL(), valkey.WithTLS(config)), 2))
}

func selfSigned(t *testing.T) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", cert), write("PRIVATE KEY", key)
}

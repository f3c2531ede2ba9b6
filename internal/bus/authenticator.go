package bus

import (
	"crypto/subtle"
	"fmt"
	"net"

	"github.com/nats-io/nats-server/v2/server"
)

// Tokens are the secrets that the built-in server accepts, one for each role.
type Tokens struct {
	// Send may publish batches and hear their acknowledgements, Read may
	// subscribe to batches as they arrive, and Admin may do anything.
	Send, Read, Admin string
	// Refused, if set, hears of each client that has none of them: its address, and whether it showed any token.
	Refused func(address string, showedOne bool)
}

// authenticator turns a token into an account and its permissions.
//
// Senders get an account of their own, which can reach the queue and nothing
// else. Permissions alone would not do: NATS sends an acknowledgement to any
// reply subject, and one sent to a lease's key would take the lease.
type authenticator struct {
	tokens   Tokens
	ownToken string
	senders  *server.Account
	ready    chan struct{} // closed once senders is set
}

// addSendersAccount runs after the server's start, which enables JetStream for the
// global account only while that is the only one.
func (a *authenticator) addSendersAccount(s *server.Server) (err error) {
	defer close(a.ready)
	if a.senders, err = s.RegisterAccount("senders"); err != nil {
		return err
	}
	queue := s.GlobalAccount()
	if err := queue.AddServiceExport(wirePrefix+">", []*server.Account{a.senders}); err != nil {
		return err
	}
	return a.senders.AddServiceImport(queue, wirePrefix+">", wirePrefix+">")
}

// Check admits a client that has one of the tokens.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	opts := client.GetOpts()
	has := func(token string) bool {
		// Some clients can only send a user and password.
		return token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(opts.Token))|subtle.ConstantTimeCompare([]byte(token), []byte(opts.Password)) == 1
	}
	only := func(subject string) *server.SubjectPermission {
		return &server.SubjectPermission{Allow: []string{subject}}
	}
	switch {
	case has(a.ownToken), has(a.tokens.Admin):
	case has(a.tokens.Read):
		client.RegisterUser(&server.User{Username: "read", Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Deny: []string{">"}},
			Subscribe: only(wirePrefix + ">"),
		}})
	case has(a.tokens.Send):
		<-a.ready
		if a.senders == nil {
			return false
		}
		client.RegisterUser(&server.User{Username: "send", Account: a.senders, Permissions: &server.Permissions{
			Publish:   only(wirePrefix + ">"),
			Subscribe: only("_INBOX.>"),
		}})
	default:
		if a.tokens.Refused != nil {
			address, _, _ := net.SplitHostPort(fmt.Sprint(client.RemoteAddress()))
			a.tokens.Refused(address, opts.Token+opts.Password != "")
		}
		return false
	}
	return true
}

package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/api"
)

const (
	sendTimeout       = 15 * time.Second
	maxAnswerBytes    = 200
	longestRetryAfter = time.Hour
)

// rejection is an answer other than success.
type rejection struct {
	status     int
	text       string
	retryAfter time.Duration
}

func (r *rejection) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the receiver answered %d %s: %s", r.status, http.StatusText(r.status), r.text), ": ")
}

// malformed says that the fault is the message's, rather than the route's or the receiver's.
func (r *rejection) malformed() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

// final says that sending the same message to this type of route again cannot help.
func (r *rejection) final(routeType string) bool {
	switch routeType {
	case typeSlack, typeDiscord:
		// The webhook is revoked or forbidden, or its channel is deleted or archived.
		return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}, r.status)
	case typeAlertmanager:
		// With a 400 it has kept the message's valid alerts, and the refresh repeats all that fire.
		return r.malformed()
	}
	return false
}

// oldDiscordAPI finds the addresses that Discord hands out. They mean its version 6, whose Retry-After is in milliseconds.
var oldDiscordAPI = regexp.MustCompile(`/api(/v\d)?/webhooks/`)

// send makes one attempt to deliver a message in the route's own format.
func (s *Service) send(ctx context.Context, route Route, message api.AlertMessage, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var payload any = message
	switch d := message.Digest; {
	case route.Type == typeSlack && d != nil:
		payload = slackDigest(*d, s.digestURL(*d))
	case route.Type == typeSlack:
		payload = slackMessage(message.Alerts)
	case route.Type == typeDiscord && d != nil:
		payload = discordDigest(*d, s.digestURL(*d))
	case route.Type == typeDiscord:
		payload = discordMessage(message.Alerts)
	case route.Type == typeAlertmanager:
		payload = alertmanagerAlerts(message.Alerts, now)
	}
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	if route.Type == typeNATS {
		return s.publish(ctx, route.Subject, message.ID, body)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, route.URL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "telemd")
	switch route.Type {
	case typeWebhook:
		sign(request.Header, route.Secret, message.ID, now, body)
	case typeDiscord:
		request.URL.Path = oldDiscordAPI.ReplaceAllString(request.URL.Path, "/api/v10/webhooks/")
		// Otherwise Discord answers before it knows whether the message was saved.
		query := request.URL.Query()
		query.Set("wait", "true")
		request.URL.RawQuery = query.Encode()
	case typeAlertmanager:
		request.URL.Path = strings.TrimSuffix(strings.TrimRight(request.URL.Path, "/"), alertmanagerPath) + alertmanagerPath
	}
	return post(request, now)
}

func (s *Service) publish(ctx context.Context, subject, id string, body []byte) error {
	if !s.NATS.IsConnected() {
		return errors.New("the daemon is not connected to NATS")
	}
	// A stream that keeps the subject drops a repeat by this header.
	if err := s.NATS.PublishMsg(&nats.Msg{Subject: subject, Header: nats.Header{nats.MsgIdHdr: {id}}, Data: body}); err != nil {
		return err
	}
	return s.NATS.FlushWithContext(ctx)
}

// sign sets the headers of the Standard Webhooks specification.
func sign(header http.Header, secret, id string, now time.Time, body []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	if key, _ := signingKey(secret); len(key) > 0 { // the config's check has seen any error
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
}

func post(request *http.Request, now time.Time) error {
	// A redirect would turn the POST into a GET, whose success would mean nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	answer := &rejection{status: response.StatusCode, text: fit(string(text), maxAnswerBytes, nil)}
	// An error page may quote the path, which is the secret of a chat webhook.
	if path := request.URL.Path; len(path) > 1 && strings.Contains(answer.text, path[:min(len(path), 12)]) {
		answer.text = ""
	}
	answer.retryAfter = min(retryAfter(response.Header, now), longestRetryAfter)
	return answer
}

// retryAfter reads the header's seconds, or its date by the receiver's own clock.
func retryAfter(header http.Header, now time.Time) time.Duration {
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		wait, _ := time.ParseDuration(header.Get("Retry-After") + "s")
		return wait
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return until.Sub(now)
}

// withoutURL keeps a route's address, which may be its password, out of logs and answers.
func withoutURL(err error) error {
	if quoting, quotes := errors.AsType[*url.Error](err); quotes {
		return quoting.Err
	}
	return err
}

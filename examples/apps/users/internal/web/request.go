package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

const (
	maxBody      = 64 << 10
	defaultLimit = 50
	maxLimit     = 1000
)

// A request is one call of the API.
type request struct {
	*http.Request
	w       http.ResponseWriter
	ctx     context.Context
	session auth.Session // zero on a route that needs none
}

// A handler answers a request, or returns the error to answer with.
type handler func(*request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req := &request{Request: r, w: w, ctx: r.Context()}
	err := h(req)
	if err == nil {
		return
	}
	status, cause := http.StatusInternalServerError, "the server failed; its log has the cause"
	if known, ok := errors.AsType[*fault.Error](err); ok {
		status, cause = statuses[known.Kind], known.Cause
		if known.Kind == fault.Limited {
			seconds := (known.RetryAfter + time.Second - 1) / time.Second
			w.Header().Set("Retry-After", strconv.FormatInt(int64(seconds), 10))
		}
	} else if r.Context().Err() == nil {
		slog.Error("request failed", "route", r.Pattern, "error", err)
	}
	_ = req.reply(status, map[string]string{"error": cause}) // strings always encode
}

var statuses = map[fault.Kind]int{
	fault.Invalid:      http.StatusBadRequest,
	fault.TooLarge:     http.StatusRequestEntityTooLarge,
	fault.Unidentified: http.StatusUnauthorized,
	fault.Forbidden:    http.StatusForbidden,
	fault.NotFound:     http.StatusNotFound,
	fault.WrongMethod:  http.StatusMethodNotAllowed,
	fault.Conflict:     http.StatusConflict,
	fault.Limited:      http.StatusTooManyRequests,
	fault.Unavailable:  http.StatusServiceUnavailable,
}

var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
)

func (r *request) reply(status int, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	r.w.Header()["Cache-Control"] = noStore
	return r.replyJSON(status, append(encoded, '\n'))
}

func (r *request) replyJSON(status int, encoded []byte) error {
	r.w.Header()["Content-Type"] = jsonType
	r.w.WriteHeader(status)
	_, _ = r.w.Write(encoded) // fails only if the client has gone
	return nil
}

// ok answers with a service's result, unless it failed.
func (r *request) ok(body any, err error) error {
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, body)
}

// created is ok for something new.
func (r *request) created(body any, err error) error {
	if err != nil {
		return err
	}
	return r.reply(http.StatusCreated, body)
}

// done answers a write that has nothing to return, unless it failed.
func (r *request) done(err error) error {
	if err == nil {
		r.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// decode reads a body that is one JSON object with none but T's fields.
func decode[T any](r *request) (*T, error) {
	body, err := io.ReadAll(http.MaxBytesReader(r.w, r.Body, maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fault.TooLarge.Errorf("the body is larger than %d bytes", maxBody)
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("reading the body: %v", err)
	}
	if !utf8.Valid(body) {
		return nil, fault.Invalid.Errorf("bad JSON: the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	var v *T
	err = decoder.Decode(&v)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case mistyped != nil && mistyped.Field != "":
		return nil, fault.Invalid.Errorf("bad JSON: %s must be a %s", mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:], mistyped.Type)
	case mistyped != nil, errors.Is(err, io.EOF), err == nil && v == nil:
		return nil, fault.Invalid.Errorf("bad JSON: the body must be an object")
	case err != nil:
		return nil, fault.Invalid.Errorf("bad JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fault.Invalid.Errorf("bad JSON: something follows the object")
	}
	return v, nil
}

// cookie returns the empty string for one that was not sent.
func (r *request) cookie(name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie removes the cookie if life is negative.
func (r *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https", // a client that lies harms only itself
	})
}

func parseID(what, text string) (int64, error) {
	id, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, fault.Invalid.Errorf("%.40q is not a valid %s", text, what)
	}
	return int64(id), nil
}

func (r *request) id(name string) (int64, error) { return parseID("id", r.PathValue(name)) }

// params returns the query's parameters. One that is malformed or not among the
// known is an error, since passing over it would answer another question.
func (r *request) params(known ...string) (url.Values, error) {
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, fault.Invalid.Errorf("bad query: %v", err)
	}
	for name, all := range params {
		if !slices.Contains(known, name) {
			return nil, fault.Invalid.Errorf("unknown parameter %.40q; this route takes %s", name, strings.Join(known, ", "))
		}
		if len(all) > 1 {
			return nil, fault.Invalid.Errorf("the parameter %s is given twice", name)
		}
	}
	return params, nil
}

// cursorPair reads a cursor of two numbers.
func cursorPair(cursor string) (first, second int64, err error) {
	before, after, _ := strings.Cut(cursor, "_")
	first, errFirst := strconv.ParseInt(before, 10, 64)
	second, errSecond := strconv.ParseInt(after, 10, 64)
	if errFirst != nil || errSecond != nil {
		return 0, 0, fault.Invalid.Errorf("%.40q is not a valid cursor", cursor)
	}
	return first, second, nil
}

func parseLimit(params url.Values) (int, error) {
	if params.Get("limit") == "" {
		return defaultLimit, nil
	}
	limit, err := strconv.Atoi(params.Get("limit"))
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, fault.Invalid.Errorf("limit must be from 1 to %d", maxLimit)
	}
	return limit, nil
}

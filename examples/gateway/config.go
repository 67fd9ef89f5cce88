package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/trie/acl"
)

//go:embed gateway.json
var demoConfig []byte

const maxConfig = 16 << 20

type config struct {
	Apps []*app `json:"apps"`
}

type app struct {
	Name  string   `json:"name"`
	Key   string   `json:"key"`
	Limit limit    `json:"limit"`
	Allow []string `json:"allow"`
	Deny  []string `json:"deny"`

	rules   *acl.Rules
	limiter *ratelimit.Limiter
}

type limit struct {
	Kind     string `json:"kind"`
	Requests int    `json:"requests"`
	Per      string `json:"per"`
	Burst    *int   `json:"burst"`
}

func (l limit) burst() int {
	if l.Burst == nil {
		return l.Requests
	}
	return *l.Burst
}

// The kinds of limit.
const (
	tokenBucket   = "token-bucket"
	slidingWindow = "sliding-window"
	fixedWindow   = "fixed-window"
)

func (l limit) isBucket() bool { return l.Kind == "" || l.Kind == tokenBucket }

func (l limit) String() string {
	if l.isBucket() {
		return fmt.Sprintf("%d requests per %s, %d at once", l.Requests, l.Per, l.burst())
	}
	return fmt.Sprintf("%d requests per %s, in a %s", l.Requests, l.Per, strings.ReplaceAll(l.Kind, "-", " "))
}

func (l limit) newLimiter() (*ratelimit.Limiter, error) {
	per, err := time.ParseDuration(l.Per)
	switch {
	case l == limit{}:
		return nil, errors.New(`it needs a "limit", such as {"requests": 100, "per": "1m"}`)
	case l.Requests < 1 || l.burst() < 1:
		return nil, errors.New(`"requests" and "burst" must be 1 or more`)
	case err != nil || per <= 0:
		return nil, fmt.Errorf(`"per" is %q, but must be a time such as "1s", "5m" or "24h"`, l.Per)
	case l.isBucket():
		return ratelimit.New(ratelimit.TokenBucket(l.Requests, per, l.burst()))
	case l.Kind != slidingWindow && l.Kind != fixedWindow:
		return nil, fmt.Errorf(`"kind" is %q, but must be %q, %q or %q`, l.Kind, tokenBucket, slidingWindow, fixedWindow)
	case l.Burst != nil:
		return nil, fmt.Errorf(`only a %q has a "burst"`, tokenBucket)
	case l.Kind == slidingWindow:
		return ratelimit.New(ratelimit.SlidingWindow(l.Requests, per))
	}
	return ratelimit.New(ratelimit.FixedWindow(l.Requests, per))
}

// load reads the applications from a file, or the demo ones if path is empty.
func load(path string) ([]*app, error) {
	if path == "" {
		return parse(demoConfig)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxConfig+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	if len(data) > maxConfig {
		return nil, fmt.Errorf("%s: larger than %d MiB", path, maxConfig>>20)
	}
	apps, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return apps, nil
}

func parse(data []byte) ([]*app, error) {
	c, err := decode(data)
	if err != nil {
		return nil, err
	}
	if len(c.Apps) == 0 {
		return nil, errors.New(`"apps" lists no application`)
	}
	names, owners := map[string]bool{}, map[string]string{}
	for i, a := range c.Apps {
		switch {
		case a == nil || strings.TrimSpace(a.Name) == "":
			return nil, fmt.Errorf(`application %d has no "name"`, i+1)
		case names[a.Name]:
			return nil, fmt.Errorf("two applications are named %q", a.Name)
		case owners[a.Key] != "":
			return nil, fmt.Errorf("duplicate key: applications %q and %q have the same one", owners[a.Key], a.Name)
		}
		if err := a.compile(); err != nil {
			return nil, fmt.Errorf("application %q: %w", a.Name, err)
		}
		names[a.Name] = true
		owners[a.Key] = a.Name
	}
	return c.Apps, nil
}

// compile checks the fields and builds the rules and the limiter. No message shows the key.
func (a *app) compile() (err error) {
	switch {
	case strings.ContainsFunc(a.Name, unicode.IsControl) || a.Name != strings.TrimSpace(a.Name): // it goes into a header
		return errors.New(`"name" holds a control character, or starts or ends with a space`)
	case a.Key == "" || strings.ContainsFunc(a.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New(`it needs a "key" of printable ASCII without spaces`)
	}
	a.limiter, err = a.Limit.newLimiter()
	if err != nil {
		return err
	}
	var rules []acl.Rule
	for _, p := range a.Allow {
		rules = append(rules, acl.Rule{Pattern: p, Allow: true})
	}
	for _, p := range a.Deny {
		rules = append(rules, acl.Rule{Pattern: p})
	}
	a.rules, err = acl.New(rules...)
	return err
}

package redislimit

import (
	"context"
	"crypto/sha1"
	_ "embed" // for the scripts
	"fmt"
	"slices"
	"strings"
)

var (
	//go:embed take.lua
	takeSource string
	//go:embed export_v1.lua
	exportSource string
	//go:embed import_v1.lua
	importSource string

	takeScript   = newScript(takeSource)
	exportScript = newScript(exportSource)
	importScript = newScript(importSource)
)

// A script is Lua that works on one key.
type script struct{ source, sha string }

func newScript(source string) script {
	return script{source, fmt.Sprintf("%x", sha1.Sum([]byte(source)))}
}

// run calls the script by its digest, and sends its text if the server lacks it.
// The arguments come in parts, so that they are copied only once.
func (s script) run(ctx context.Context, do Do, key string, head, middle, tail []string) (any, error) {
	reply, err := do(ctx, key, slices.Concat([]string{"EVALSHA", s.sha, "1", key}, head, middle, tail))
	if mentions(err, "NOSCRIPT") {
		reply, err = do(ctx, key, slices.Concat([]string{"EVAL", s.source, "1", key}, head, middle, tail))
	}
	switch {
	case mentions(err, "DAMAGED state"), mentions(err, "WRONGTYPE"):
		return nil, fmt.Errorf("%w: key %q: %w", ErrCorrupt, key, err)
	case err != nil:
		return nil, fmt.Errorf("redislimit: %w", err)
	}
	return reply, nil
}

// mentions looks at the text, which is all that the clients' errors have in common.
func mentions(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

func badReply(key string, reply any) error {
	return fmt.Errorf("%w: key %q gave the %T %.40v", ErrCorrupt, key, reply, fmt.Sprint(reply))
}

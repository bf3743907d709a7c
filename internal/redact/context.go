package redact

import "context"

type secretsKey struct{}

// WithSecrets puts a call's secrets in a context, so that a report can hide the same ones as a diagnostic. They are
// worked out only when needed.
func WithSecrets(ctx context.Context, secrets func() Secrets) context.Context {
	return context.WithValue(ctx, secretsKey{}, secrets)
}

// HiderIn returns the function that hides a context's secrets, and scrubs.
func HiderIn(ctx context.Context) func(string) string {
	var secrets Secrets
	if get, has := ctx.Value(secretsKey{}).(func() Secrets); has {
		secrets = get()
	}
	hider := secrets.Hider()
	return func(text string) string { return Scrub(hider.Hide(text)) }
}

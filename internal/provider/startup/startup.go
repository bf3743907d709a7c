// Package startup drops costs that would dominate an empty plan, for which Terraform starts the provider three times.
// It imports only the standard library, so that Go initialises it before Helm's and client-go's slow packages.
package startup

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"runtime"
	"runtime/debug"
)

// firstGCPercent puts the first collection off. Two of the three processes end at about that point.
const firstGCPercent = 500

func init() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(firstGCPercent)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
	// Unasked, the SDK writes several trace lines for each attribute, which Terraform parses and throws away.
	if os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER")+os.Getenv("TF_LOG_SDK") == "" {
		_ = os.Setenv("TF_LOG_SDK", "off")
		// The framework builds each line before it asks whether the SDK would write it.
		_ = os.Setenv("TF_LOG_SDK_FRAMEWORK", cmp.Or(os.Getenv("TF_LOG_SDK_FRAMEWORK"), "off"))
	}
	// The handshake with Terraform needs a P-521 key. Go builds a table for the first one, which another core can do now.
	go func() { _, _ = ecdsa.GenerateKey(elliptic.P521(), rand.Reader) }()
}

package input

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Digest returns 40 hex digits for JSON-encodable parts. Marks in clusters hold its results, so it must not change.
func Digest(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(fmt.Sprintf("digest of a value without a JSON form: %v", err))
	}
	return hex.EncodeToString(hash.Sum(nil)[:20])
}

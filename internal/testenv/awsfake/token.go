package awsfake

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const tokenLife = 15 * time.Minute

// ShortenTokens makes a cluster accept a token only for so long after it was signed.
func (f *Front) ShortenTokens(cluster string, life time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tokenLives[cluster] = life
}

// TokenWebhook answers an API server's TokenReviews. It recomputes a token's signature, with code that shares
// nothing with the SDK, and never calls the token's URL. Whoever signed well is an admin.
func (f *Front) TokenWebhook() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		review := readJSON(r)
		spec, _ := review["spec"].(document)
		review["status"] = document{"authenticated": false}
		if key := f.signerOf(fmt.Sprint(spec["token"])); key != "" {
			review["status"] = document{"authenticated": true, "user": document{"username": "aws:" + key, "groups": []string{"system:masters"}}}
		}
		writeJSON(w, review)
	})
}

var stsHost = regexp.MustCompile(`^sts\.[a-z0-9-]+\.amazonaws\.com$`)

// signerOf returns the access key of a valid token for any cluster, or "".
func (f *Front) signerOf(token string) string {
	encoded, isEKS := strings.CutPrefix(token, "k8s-aws-v1.")
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded)
	target, err := url.Parse(string(decoded))
	if !isEKS || err != nil || len(token) > 4096 || target.Scheme != "https" || !stsHost.MatchString(target.Host) {
		return ""
	}
	query := target.Query()
	expires, expiresErr := strconv.Atoi(query.Get("X-Amz-Expires"))
	signedAt, dateErr := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if expiresErr != nil || expires > 900 || dateErr != nil || query.Get("Action") != "GetCallerIdentity" || query.Get("X-Amz-SignedHeaders") != "host;x-k8s-aws-id" {
		return ""
	}
	key, _, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	f.mu.Lock()
	defer f.mu.Unlock()
	for path := range f.documents {
		cluster := strings.TrimPrefix(path, "/clusters/")
		if secret, known := f.secrets[key]; known && signature(target, cluster, secret) == query.Get("X-Amz-Signature") &&
			time.Since(signedAt) < cmp.Or(f.tokenLives[cluster], tokenLife) {
			return key
		}
	}
	return ""
}

func signature(target *url.URL, cluster, secret string) string {
	hash := func(text string) string { sum := sha256.Sum256([]byte(text)); return hex.EncodeToString(sum[:]) }
	query := target.Query()
	query.Del("X-Amz-Signature")
	_, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	request := strings.Join([]string{
		"GET", "/", strings.ReplaceAll(query.Encode(), "+", "%20"), "host:" + target.Host, "x-k8s-aws-id:" + cluster, "", "host;x-k8s-aws-id", hash(""),
	}, "\n")
	key := []byte("AWS4" + secret)
	for _, step := range append(strings.Split(scope, "/"), strings.Join([]string{"AWS4-HMAC-SHA256", query.Get("X-Amz-Date"), scope, hash(request)}, "\n")) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(step))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

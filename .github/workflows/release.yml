# A tag vX.Y.Z publishes a release. GPG_PRIVATE_KEY is the registry's signing key: RSA or DSA, in ASCII armour, without a passphrase.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Import the signing key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          printenv GPG_PRIVATE_KEY | gpg --batch --import
          .github/check-signing-key
          echo "GPG_FINGERPRINT=$(gpg --with-colons --list-secret-keys | awk -F: '$1 == "fpr" { print $10; exit }')" >> "$GITHUB_ENV"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean --timeout 1h
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}

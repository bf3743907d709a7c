VERSION := 0.2.0
BINARY := terraform-provider-capt
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
PLUGINS ?= $(HOME)/.terraform.d/plugins
BINDIR ?= $(HOME)/.local/bin
# Prints a tool's path, and installs the tool first if need be.
TOOL := go run ./internal/tools/tool

# One set of build flags, so that the build cache serves every target.
export CGO_ENABLED := 0
export CHECKPOINT_DISABLE := 1
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build install demo unit race test model e2e trial bench compare lint docs docs-check release-check

build:
	go build -ldflags='-s -w' -o $(BINARY) .
	go build -ldflags='-s -w' -o capt-migrate ./internal/tools/migrate

# Terraform and OpenTofu each look under the name of their own registry.
install: build
	for registry in registry.terraform.io registry.opentofu.org; do \
		folder="$(PLUGINS)/$$registry/capt-project/capt/$(VERSION)/$(PLATFORM)"; \
		mkdir -p "$$folder" && cp $(BINARY) "$$folder/$(BINARY)_v$(VERSION)" || exit 1; \
	done
	mkdir -p "$(BINDIR)" && cp capt-migrate "$(BINDIR)/"

demo:
	@go run ./internal/tools/demo

# What needs no server.
unit:
	go test -vet=off $(TESTARGS) $$(go list ./... | grep -v -e /acceptance -e /dnstest -e /tools/compare) -skip PeerIsConverted

# The packages whose tests are concurrent. The race detector needs cgo, and so a C compiler and a build of its own.
race:
	CGO_ENABLED=1 go test -race -vet=off $(TESTARGS) ./internal/dns ./internal/kube ./internal/objects

# Tests wait much, so more run at once than there are cores. `make lint` runs vet.
test:
	TF_ACC=1 go test -p 3 -parallel 3 -count 1 -vet=off -timeout 60m $(TESTARGS) ./...

SEEDS ?= 100
model:
	go test -run '^TestModel$$' -parallel 8 -count 1 -vet=off -timeout 0 ./internal/acceptance/lifecycle -seeds $(SEEDS) $(TESTARGS)

# Against the real controllers in the folder that CAPT_CONTROLLERS names. It needs Linux.
e2e:
	go test -tags e2e -run '^TestE2E' -parallel 3 -count 1 -timeout 75m $(TESTARGS) ./internal/acceptance/e2e

# On the AWS account of your credentials, at your cost.
trial: install
	examples/trial/run.sh $(REGION)

bench:
	@go run ./internal/tools/bench $(BENCHARGS)

# The charts in the folder CHARTS, through this provider and through hashicorp/helm.
compare:
	@go run ./internal/tools/compare $(COMPAREARGS) $(CHARTS)

lint:
	tool=$$($(TOOL) golangci-lint) && "$$tool" run
	go vet ./...
	tool=$$($(TOOL) terraform) && "$$tool" fmt -check -diff -recursive
	tool=$$($(TOOL) tflint) && TFLINT_DISABLE_VERSION_CHECK=1 "$$tool" --recursive --config "$(CURDIR)/.tflint.hcl"

docs:
	go run ./internal/tools/docs

docs-check:
	go run ./internal/tools/docs -check

release-check:
	go run ./internal/tools/releasecheck

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)
TEST_JOBS := $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build demo test soak lint cross arm dist bench docs setup-run setup-test

## build: the program, as bin/crawl
# nodynamic keeps the WebP and AVIF packages from loading libraries of their own at start-up.
build:
	CGO_ENABLED=0 go build -trimpath -tags nodynamic -o bin/ ./cmd/crawl

## demo: the whole pipeline on a built-in site
demo: setup-run build
	bin/crawl demo

## test: every check
# The end-to-end tests share one binary, and mostly wait, so more packages run at once than there are cores.
test: setup-test lint build
	go vet ./...
	CGO_ENABLED=0 go build -trimpath -tags nodynamic ./...
	CGO_ENABLED=1 CRAWL_TEST_BINARY="$(CURDIR)/bin/crawl" GORACE=atexit_sleep_ms=0 go test -race -count=1 -p $(TEST_JOBS) ./...

## soak: the kill tests with 200 kills instead of a handful
soak: setup-test
	CRAWL_SOAK_KILLS=200 go test -count=1 -timeout 30m ./cmd/crawl/internal/e2e/kills

lint: $(LINT)
	$(LINT) run ./...

## cross: compile and vet the code and its tests for every platform
cross:
	@for platform in $(PLATFORMS); do \
		echo $$platform; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go vet -trimpath -tags nodynamic ./... || exit; \
	done

## arm: test the NEON kernels under qemu-user, and count their instructions
arm:
	.ci/arm

## dist: archives, Debian packages and their checksums, in dist/
dist:
	.ci/dist $(PLATFORMS)

## bench: crawl against its peers; pass options as ARGS="..."
bench: setup-run build
	go run ./cmd/bench $(ARGS)

## docs: the schema and the references that are generated from the code
docs:
	go test ./configs ./cmd/crawl -run '^TestGenerated$$' -update

# The program runs without the system's codecs, only slower.
setup-run:
	@.ci/install-packages run || echo "Going on with the built-in codecs." >&2

setup-test:
	@.ci/install-packages test

$(LINT):
	GOBIN="$(CURDIR)/.tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv .tools/golangci-lint $@

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PROFILE = release

BINARY = $(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)/ctxtrace
PACKAGES = $(CARGO_TARGET_DIR)/packages
BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: build test lint prices types packages e2e release-check bench instructions fuzz install uninstall

build: $(BINARY)

# A file target, so that `sudo make install` after `make` needs no cargo.
$(BINARY): Cargo.toml Cargo.lock $(shell find src -type f)
	$(CARGO) build --locked --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)"
	@touch "$@"

test:
	$(CARGO) test --locked

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings

# The built-in prices and the costs that test them, from the latest genai-prices. Needs pip.
prices:
	python3 -m venv "$(CARGO_TARGET_DIR)/tools/prices"
	"$(CARGO_TARGET_DIR)/tools/prices/bin/pip" install --quiet --upgrade genai-prices
	"$(CARGO_TARGET_DIR)/tools/prices/bin/python" tests/prices/refresh.py

# The packages' types for the output lines, from docs/lines.schema.json. Needs Python 3.10.
types:
	python3 pkg/generate_types.py

# The npm package and the wheel, for this machine or the Rust TARGET. Needs Node 20.19 and pip.
# Without TARGET, the binary that they hold is also left at $(BINARY).
packages:
	CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" pkg/build "$(PACKAGES)" $(PROFILE) $(TARGET)

# The real Codex and SDKs against a scripted server on loopback. Needs Node 20.19 and Python 3.11.
e2e: packages
	tests/e2e/run "$(PACKAGES)"

# The checks that .ci/run leaves out, because each of them compiles the crate again. The first is
# the README's first command. Run .ci/run before this, since it installs the tools.
release-check:
	$(CARGO) run --locked --release -q -- report examples/rollout.jsonl >/dev/null
	tests/install/from-source
	tests/install/targets

# FILES are further rollouts to time. BENCH_ARGS=--help lists the options. Needs Python 3.10.
bench:
	$(CARGO) build --locked --release --bins --examples --target-dir "$(CARGO_TARGET_DIR)"
	python3 tests/bench/run.py "$(CARGO_TARGET_DIR)/release/ctxtrace" $(BENCH_ARGS) $(FILES)

# Writes the table of instruction counts that .ci/run holds the static binary to. Needs valgrind.
instructions: packages
	python3 tests/bench/instructions.py --write "$(BINARY)"

fuzz:
	tests/fuzz/run $(FUZZ_ARGS)

install: $(BINARY)
	mkdir -p "$(BIN)" "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" \
		"$(SHARE)/zsh/site-functions" "$(SHARE)/fish/vendor_completions.d"
	install -m 755 "$(BINARY)" "$(BIN)/ctxtrace"
	umask 022 && "$(BINARY)" --generate man >"$(SHARE)/man/man1/ctxtrace.1"
	umask 022 && "$(BINARY)" --generate bash >"$(SHARE)/bash-completion/completions/ctxtrace"
	umask 022 && "$(BINARY)" --generate zsh >"$(SHARE)/zsh/site-functions/_ctxtrace"
	umask 022 && "$(BINARY)" --generate fish >"$(SHARE)/fish/vendor_completions.d/ctxtrace.fish"

uninstall:
	rm -f "$(BIN)/ctxtrace" "$(SHARE)/man/man1/ctxtrace.1" \
		"$(SHARE)/bash-completion/completions/ctxtrace" "$(SHARE)/zsh/site-functions/_ctxtrace" \
		"$(SHARE)/fish/vendor_completions.d/ctxtrace.fish"

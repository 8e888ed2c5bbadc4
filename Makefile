# `make demo` plays a simulated game and `make test` runs the tests. Both first install what is missing.

# Where rustup puts cargo, which a shell that was open before the install does not know.
export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)
export RUSTFLAGS ?= $(shell scripts/cpu-flags)

.PHONY: build cross-check demo mutants package parts test test-shared tools

build: tools
	cargo build --release --locked

demo: tools
	cargo run --release --locked -- play --sim --demo $(ARGS)

# In the release profile, since physics and vision are too slow without it. Cargo runs one test program at a time,
# so the real-time test has the machine to itself.
test: tools
	cargo test --release --locked --workspace --no-fail-fast

# The unit tests that read makers' files from ../shared. The firmware's tests are ignored too, but are not unit tests.
test-shared: tools
	cargo test --release --locked --workspace --no-fail-fast --lib -- --ignored

# Changes the guard in many small ways, in a copy of the source, and fails unless a unit test notices each change.
mutants: tools
	cargo mutants --version > /dev/null 2>&1 || cargo install --locked cargo-mutants
	mkdir -p target
	cargo mutants --package controller --file 'controller/src/safety/guard/*.rs' --profile release --cargo-arg=--lib --output target

# Plays the same player in a second world, MuJoCo, which it installs where `--world mujoco` looks for it.
MUJOCO := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jenga/mujoco
cross-check: build
	@scripts/install-tools python3 python3-venv
	python3 -m venv "$(MUJOCO)"
	"$(MUJOCO)/bin/pip" install --quiet --disable-pip-version-check mujoco==4.2.0
	target/release/jenga bench games --world mujoco $(or $(ARGS),--seeds 1..6 --max-moves 12)

# A .deb in target/package. It is built apart, for any processor, unless PROGRAM names a jenga that is built already.
package: tools
ifndef PROGRAM
	RUSTFLAGS= cargo build --release --locked --target-dir target/portable
endif
	scripts/build-deb "$(or $(PROGRAM),target/portable/release/jenga)"

# STL files in target/parts, laid as they should be printed.
parts:
	@scripts/export-parts $(or $(ARM),wx250s)

tools:
	@scripts/install-tools

# Builds into build/. `make help` lists the targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
LIBPQ_INCLUDE ?= /usr/include/postgresql

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
ifndef V
.SILENT:
endif
.DELETE_ON_ERROR:
.SECONDARY:

# Debian 12's 32-bit libraries have a 32-bit time_t, so none but libc may be handed a time or a struct stat.
OUR_CPPFLAGS := -std=gnu17 -I. -isystem base/vendor -isystem $(LIBPQ_INCLUDE) \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
# Without -ffp-contract=off, arm64 fuses multiplications with additions, and rounds otherwise than x86 does.
OUR_CFLAGS := -Wall -Wextra -Wshadow -Wvla -Wmissing-prototypes -Wno-missing-field-initializers $(WERROR) \
	-pthread -ffp-contract=off -fstack-protector-strong -ffunction-sections -fdata-sections
OUR_LDFLAGS := -pthread -Wl,--as-needed -Wl,--gc-sections
OFFLINE_LIBS := -ldw -lelf -liberty -ljansson -lzstd -lbz2 -llzma -lz -lm
SERVICE_LIBS := -lpq -lcurl -lmicrohttpd -larchive -lyaml -lexpat -lunistring -lcrypto $(OFFLINE_LIBS)

COMPILE = $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(OUR_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) $(CFLAGS) $(OUR_LDFLAGS) $(LDFLAGS) -o $@ $^

FOLDERS := base model resolver formats compare store db views ingest bot server web-hooks web cli
SOURCES := $(filter-out cli/main_%,$(sort $(shell find $(wildcard $(FOLDERS)) -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
LIBRARY := $(BUILD)/libperfledger.a
PROGRAMS := $(BUILD)/perfledger $(BUILD)/perfledger-service

.PHONY: all
all: $(PROGRAMS) ## Build the programs

# $(call embed,LIST,FOLDER) compiles in the folder's files as `const struct asset LIST[]`.
define embed
OBJECTS += $(BUILD)/obj/embedded/$1.o
$(BUILD)/obj/embedded/$1.c: scripts/embed $(shell find $2 2>/dev/null)
	mkdir -p $$(@D)
	scripts/embed $1 $2 $(sort $(shell find $2 -type f 2>/dev/null)) >$$@
endef
$(eval $(call embed,migration_assets,db/migrations))
$(eval $(call embed,web_assets,web/assets))


$(BUILD)/obj/embedded/%.o: $(BUILD)/obj/embedded/%.c
	$(COMPILE)

$(BUILD)/obj/%.o: %.c Makefile
	mkdir -p $(@D)
	$(COMPILE)

# Binding a function at its first call would add to the peak memory of each program that the runner starts.
$(BUILD)/obj/bot/run/runner.o: OUR_CFLAGS += -fno-plt

# One archive serves both programs: the linker takes only what each uses, and fails if an offline command strays.
$(LIBRARY): $(OBJECTS)
	rm -f $@
	$(AR) qcsT $@ $^

$(BUILD)/perfledger: $(BUILD)/obj/cli/main_front.o $(LIBRARY)
	$(LINK) -Wl,-Map=$@.map $(OFFLINE_LIBS)

$(BUILD)/perfledger-service: $(BUILD)/obj/cli/main_service.o $(LIBRARY)
	$(LINK) $(SERVICE_LIBS)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(shell find tests/unit -name '*_test.c' 2>/dev/null))
TEST_LIBRARY := $(BUILD)/libtestsupport.a

$(TEST_LIBRARY): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
	rm -f $@
	$(AR) qcsT $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(TEST_LIBRARY) $(LIBRARY)
	mkdir -p $(@D)
	$(LINK) -lcmocka $(SERVICE_LIBS)

.PHONY: test-programs
test-programs: $(PROGRAMS) $(UNIT_TESTS)

.PHONY: test
test: ## Install what the tests need and run them all; TESTS='-k diff' passes words to pytest
	scripts/install-packages build run test
	$(MAKE) test-programs
	PERFLEDGER_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n auto --dist loadfile $(TESTS)

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test-sanitized
test-sanitized: ## The same tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)'

.PHONY: demo
demo: ## Install what is needed, build, and follow a slowdown to its commit, function and line
	scripts/install-packages build run
	$(MAKE) all
	[ ! -d $(BUILD)/demo ] || $(BUILD)/perfledger db stop --data-dir $(BUILD)/demo 2>/dev/null
	rm -rf $(BUILD)/demo
	scripts/demo $(BUILD)/perfledger $(BUILD)/demo

.PHONY: lint
lint: ## Check format, lint and types; scripts/lint --fix formats
	scripts/install-packages build test lint
	scripts/check-layers
	scripts/lint
	command -v npm >/dev/null || scripts/install-packages node
	web/lint

.PHONY: print-cppflags
print-cppflags:
	echo $(OUR_CPPFLAGS)

.PHONY: clean
clean: ## Remove the build folder
	rm -rf $(BUILD)

.PHONY: help
help:
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(filter-out %.d,$(MAKEFILE_LIST))

include $(sort $(wildcard tests/*/*.mk bench/*.mk packaging/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

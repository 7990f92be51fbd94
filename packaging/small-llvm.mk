# LLVM's disassemblers alone, as a library that loads in a fifth of the time of the whole: see resolver/disasm/disassembler.c.
# It is built where the newest llvm-config has static libraries for the compiler's processor. `make LLVM_CONFIG=` leaves it out.
LLVM_CONFIG ?= $(shell printf '%s\n' $(wildcard /usr/bin/llvm-config-*) | sort -V | tail -n 1)
ask_llvm = $(if $(LLVM_CONFIG),$(shell $(LLVM_CONFIG) $1 2>/dev/null))
processor_of = $(firstword $(subst -, ,$1))

LLVM_FAMILIES := X86 AArch64 ARM RISCV
LLVM_CALLS := LLVMCreateDisasmCPUFeatures LLVMSetDisasmOptions LLVMDisasmInstruction LLVMDisasmDispose \
	$(foreach family,$(LLVM_FAMILIES),$(addprefix LLVMInitialize$(family),TargetInfo TargetMC Disassembler))
LLVM_ARCHIVES := $(call ask_llvm,--link-static --libfiles $(LLVM_FAMILIES:=Desc) $(LLVM_FAMILIES:=Disassembler))
CXX_ARCHIVE := $(wildcard $(shell $(CC) -print-file-name=libstdc++.a))
LLVM_HOST := $(and $(LLVM_ARCHIVES),$(CXX_ARCHIVE),$(call ask_llvm,--host-target))

ifeq ($(or $(call processor_of,$(LLVM_HOST)),none),$(call processor_of,$(shell $(CC) -dumpmachine)))
SMALL_LLVM := $(BUILD)/perfledger-llvm-$(basename $(basename $(call ask_llvm,--version))).so
all test-programs: $(SMALL_LLVM)

$(SMALL_LLVM): $(LLVM_ARCHIVES) packaging/small-llvm.mk
	mkdir -p $(@D)
	echo '{ global: $(addsuffix ;,$(LLVM_CALLS)) local: *; };' >$@.exports
	$(CC) -shared -s $(OUR_LDFLAGS) -Wl,-z,defs -Wl,--version-script=$@.exports -o $@ \
		$(LLVM_CALLS:%=-Wl,--require-defined=%) $(LLVM_ARCHIVES) $(CXX_ARCHIVE) -static-libgcc -lzstd -lz -lm \
		$(filter -ltinfo,$(call ask_llvm,--link-static --system-libs))
endif

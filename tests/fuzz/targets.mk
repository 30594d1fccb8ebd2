# Builds tests/fuzz/fuzz_NAME.c as build/fuzz/NAME. Run from the top of the source tree.
OUT = build/fuzz
CLANG = clang
FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Ibuild $(shell pkg-config --cflags json-c) -O1 \
	-gline-tables-only -Wall -Wextra -Werror -fno-sanitize-recover=all
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fprofile-instr-generate
# Stack depth is left untraced, as it differs from run to run.
TRACING = -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth -fcoverage-mapping

# The parsers and what they call; the rest of the product would only lengthen the build.
SOURCES = $(sort $(shell find common policies diagnosis/fabric diagnosis/health diagnosis/load \
		diagnosis/past -name '*.c') \
		$(wildcard probes/peers/host*.c)) \
	exporters/json/fabric.c exporters/json/load.c host/adapters/tool_output.c host/health/kernel_log.c \
	$(addprefix host/modules/,cmis.c eeprom.c sff8472.c sff8636.c standard.c) \
	$(addprefix exporters/terminal/,fabric.c incidents.c summary.c terminal.c) \
	$(addprefix probes/lldp/,dcbx.c lldp.c neighbour_table.c)

all: $(patsubst tests/fuzz/fuzz_%.c,$(OUT)/%,$(wildcard tests/fuzz/fuzz_*.c))

$(OUT)/objects/%.o: %.c tests/fuzz/targets.mk
	mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(SANITIZERS) $(TRACING) -MMD -MP -c $< -o $@

$(OUT)/objects/parsers.a: $(SOURCES:%.c=$(OUT)/objects/%.o)
	rm -f $@
	ar rcs $@ $^

$(OUT)/%: $(OUT)/objects/tests/fuzz/fuzz_%.o $(OUT)/objects/parsers.a
	$(CLANG) -fsanitize=fuzzer $(SANITIZERS) $^ -lcrypto -ljson-c -lyaml -lm -o $@

.PRECIOUS: $(OUT)/objects/%.o
-include $(shell find $(OUT) -name '*.d' 2>/dev/null)

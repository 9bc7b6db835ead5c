# The benchmarks written with Teem's gage (Debian: libteem-dev).  Build outside this folder:
#   make -C teem OUT=/some/build/folder
# bench/run does that, and runs the programs where their default data paths hold.
OUT ?= .
CFLAGS ?= -O3 -march=native -Wall -Wextra
PROGRAMS = $(addprefix $(OUT)/,vr-lite illust-vr lic2d ridge3d)

all: $(PROGRAMS)

$(OUT)/%: %.c common.h
	@mkdir -p $(OUT)
	$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ $< $(LDFLAGS) -lteem -lm

clean:
	rm -f $(PROGRAMS)

.PHONY: all clean

objects := $(patsubst %.c,%.o,$(wildcard unit*.c))
CFLAGS = -O2

libunits.a: $(objects)
	$(AR) rcsD $@ $^

clean:
	rm -f libunits.a $(objects)

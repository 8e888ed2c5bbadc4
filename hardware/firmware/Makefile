# `make` builds the load cell's firmware, and `make flash PORT=/dev/ttyUSB0` writes it to a Nano.
# On Debian or Ubuntu they need the packages gcc-avr, avr-libc and avrdude.

# Outside a checkout, name a folder that you can write to.
OUT ?= ../../target/firmware
# A Nano with the old bootloader, as many copies have, needs 57600.
UPLOAD_BAUD ?= 115200
WARNINGS = -std=gnu11 -Wall -Wextra -Werror

.PHONY: bench flash

$(OUT)/load_cell.hex: $(OUT)/load_cell.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(OUT)/load_cell.elf: load_cell.c
	mkdir -p $(OUT)
	avr-gcc $(WARNINGS) -Os -mmcu=atmega328p -DF_CPU=16000000UL -o $@ $<

flash: $(OUT)/load_cell.hex
	$(if $(PORT),,$(error Name the Nano's port, as in `make flash PORT=/dev/ttyUSB0`))
	avrdude -p atmega328p -c arduino -P $(PORT) -b $(UPLOAD_BAUD) -D -U flash:w:$<:i

bench: $(OUT)/bench $(OUT)/load_cell.hex

$(OUT)/bench: bench.c
	mkdir -p $(OUT)
	$(CC) $(WARNINGS) -O2 -isystem /usr/include/simavr -o $@ $< -lsimavr -lelf

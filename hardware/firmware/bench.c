// Runs the firmware under simavr, wired to a model of the HX711's pins and of the stop circuit.
//
// usage: bench FIRMWARE.elf [MICROSECONDS:NAME=VALUE]...    in order of time
//   counts=N      what the HX711 converts from then on
//   period=US     the time between its conversions
//   data=N        its data wire: 0 sound, 1 broken, 2 shorted to ground
//   closed=N      whether the stop circuit grounds its pin
//   reset=1       restarts the processor
//   end=1
//
// Prints `byte MICROSECONDS VALUE` when a byte has left the serial port. Fails if the firmware breaks the HX711's
// timing or sets a wrong baud rate.

#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLES_PER_US = 16, BAUD = 115200, BITS_PER_BYTE = 10 };
enum { DATA_PIN = 2, CLOCK_PIN = 3, STOP_PIN = 4 };
enum { DDRD = 0x2A, PORTD = 0x2B, UCSR0A = 0xC0, UCSR0B = 0xC1, UBRR0L = 0xC4, U2X0 = 1, TXEN0 = 3 };
enum { DATA_SOUND, DATA_BROKEN, DATA_SHORTED };
// From the HX711's data sheet.
enum { DATA_BITS = 24, SETTLING_PERIODS = 4 };
static const double SHORTEST_PULSE_US = 0.2, LONGEST_HIGH_US = 50;

static avr_t *avr;
static double now_us;
static double line_free_us;
static bool stop_closed = true;
static int data_wire = DATA_SOUND;
static struct {
    long counts;
    double period_us, next_conversion_us, edge_us;
    uint32_t bits;
    // Since the last conversion.
    int pulses;
    bool clock, data;
} hx711 = {.period_us = 12500, .pulses = DATA_BITS + 1, .data = true};

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "bench: at %.0f us, expected %s\n", now_us, what);
        exit(1);
    }
}

static avr_irq_t *pin(int number) {
    return avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('D'), number);
}

// A pin that nothing drives reads high only by the processor's own pull-up.
static bool pulled_up(int number) {
    return avr->data[PORTD] >> number & 1;
}

// simavr would let a pull-up override a pin's driver whenever the port is written, unless it is told the levels.
static void drive_inputs(bool always) {
    static int driven;
    bool data = data_wire == DATA_SOUND ? hx711.data : data_wire == DATA_BROKEN && pulled_up(DATA_PIN);
    bool stop = !stop_closed && pulled_up(STOP_PIN);
    int levels = data << DATA_PIN | stop << STOP_PIN;
    if (always || levels != driven) {
        driven = levels;
        avr_ioport_external_t external = {.name = 'D', .mask = 1 << DATA_PIN | 1 << STOP_PIN, .value = levels};
        avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &external);
        avr_raise_irq(pin(DATA_PIN), data);
        avr_raise_irq(pin(STOP_PIN), stop);
    }
}

static void on_clock(avr_irq_t *irq, uint32_t level, void *unused) {
    (void)irq, (void)unused;
    if ((bool)level == hx711.clock) {
        return;
    }
    require(avr->data[DDRD] >> CLOCK_PIN & 1, "the clock pin to be an output");
    require(now_us - hx711.edge_us >= SHORTEST_PULSE_US, "a longer clock pulse");
    require(level || now_us - hx711.edge_us <= LONGEST_HIGH_US, "the clock to fall before the HX711 powers down");
    hx711.clock = level;
    hx711.edge_us = now_us;
    if (level && data_wire == DATA_SOUND) {
        require(hx711.pulses <= DATA_BITS, "25 pulses for a conversion, since more select another gain");
        hx711.pulses++;
        hx711.data = hx711.pulses > DATA_BITS || (hx711.bits >> (DATA_BITS - hx711.pulses) & 1);
    }
}

static void convert(void) {
    const long most = (1L << (DATA_BITS - 1)) - 1;
    require(hx711.pulses == 0 || hx711.pulses > DATA_BITS, "the last conversion to be read to its end");
    hx711.bits = hx711.counts > most ? most : hx711.counts < -most ? -most - 1 : hx711.counts;
    hx711.pulses = 0;
    hx711.data = false;
    hx711.next_conversion_us = now_us + hx711.period_us;
}

static void on_byte(avr_irq_t *irq, uint32_t byte, void *unused) {
    (void)irq, (void)unused;
    double bit_us = (avr->data[UCSR0A] >> U2X0 & 1 ? 8.0 : 16.0) * (avr->data[UBRR0L] + 1) / CYCLES_PER_US;
    require(avr->data[UCSR0B] >> TXEN0 & 1, "the transmitter to be on");
    require(bit_us * BAUD > 0.975e6 && bit_us * BAUD < 1.025e6, "a baud rate within 2.5%");
    line_free_us = (line_free_us > now_us ? line_free_us : now_us) + BITS_PER_BYTE * bit_us;
    printf("byte %.0f %u\n", line_free_us, byte);
}

static void run_until(double until_us) {
    while (now_us < until_us) {
        if (now_us >= (hx711.next_conversion_us > 0 ? hx711.next_conversion_us : SETTLING_PERIODS * hx711.period_us)) {
            convert();
        }
        drive_inputs(false);
        avr_cycle_count_t before = avr->cycle;
        require(avr_run(avr) == cpu_Running, "the firmware to keep running");
        now_us += (double)(avr->cycle - before) / CYCLES_PER_US;
    }
}

// Otherwise simavr prints the bytes itself, and sleeps while the firmware waits for the port.
static void quiet_uart(void) {
    uint32_t flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
}

static void apply(const char *name, long value) {
    if (!strcmp(name, "counts")) {
        hx711.counts = value;
    } else if (!strcmp(name, "period")) {
        hx711.period_us = value;
    } else if (!strcmp(name, "data")) {
        data_wire = value;
    } else if (!strcmp(name, "closed")) {
        stop_closed = value;
    } else if (!strcmp(name, "reset")) {
        avr_reset(avr);
        quiet_uart();
        drive_inputs(true);
    } else {
        require(!strcmp(name, "end"), "an event that the usage names");
    }
}

int main(int count, char **arguments) {
    static elf_firmware_t firmware;
    require(count > 2 && elf_read_firmware(arguments[1], &firmware) == 0, "the firmware, then events");
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = CYCLES_PER_US * 1000000;
    avr_load_firmware(avr, &firmware);
    quiet_uart();
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(pin(CLOCK_PIN), on_clock, NULL);
    drive_inputs(true);

    for (int i = 2; i < count; i++) {
        long at_us, value;
        char name[16];
        require(sscanf(arguments[i], "%ld:%15[a-z]=%ld", &at_us, name, &value) == 3, "MICROSECONDS:NAME=VALUE");
        run_until(at_us);
        apply(name, value);
    }
    return 0;
}

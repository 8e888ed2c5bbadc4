// Load-cell firmware for an ATmega328P at 16 MHz: an Arduino Nano or Uno. docs/load-cell.md has the wiring and the
// frames, whose other end is firmware-proto/src/force_frame.rs.

#include <avr/interrupt.h>
#include <avr/io.h>
#include <stdbool.h>
#include <stdint.h>
#include <util/atomic.h>
#include <util/crc16.h>
#include <util/delay.h>

#define VERSION 1
#define BAUD 115200
#define HEARTBEAT_MS 20
#define STOP_HOLD_MS 100
#define STOP_FLAG 0x01
#define SAMPLE_FLAG 0x02
#define PAYLOAD_BYTES 9

#define DATA_PIN _BV(PD2)
#define CLOCK_PIN _BV(PD3)
// Pulled up, and grounded through contacts that open to stop: so a broken wire stops too.
#define STOP_PIN _BV(PD4)
#define LED_PIN _BV(PB5)

static volatile uint32_t clock_ms;
// Counts down from the last moment at which the stop circuit was open.
static volatile uint8_t stop_left_ms;

ISR(TIMER0_COMPA_vect) {
    clock_ms++;
    if (PIND & STOP_PIN) {
        stop_left_ms = STOP_HOLD_MS;
    } else if (stop_left_ms > 0) {
        stop_left_ms--;
    }
}

// Either edge means that the circuit has been open, however briefly.
ISR(PCINT2_vect) {
    stop_left_ms = STOP_HOLD_MS;
}

static uint32_t now_ms(void) {
    uint32_t ms;
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        ms = clock_ms;
    }
    return ms;
}

static void start(void) {
    DDRB = LED_PIN;
    DDRD = CLOCK_PIN;
    // With its data pin pulled up, a missing HX711 is one that is never ready.
    PORTD = DATA_PIN | STOP_PIN;
    // Time for the pull-up to charge a long cable and its capacitor.
    _delay_ms(10);

    UCSR0A = _BV(U2X0);
    UBRR0 = (F_CPU + 4UL * BAUD) / (8UL * BAUD) - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(TXEN0);

    TCCR0A = _BV(WGM01);
    TCCR0B = _BV(CS01) | _BV(CS00);
    OCR0A = F_CPU / 64 / 1000 - 1;
    TIMSK0 = _BV(OCIE0A);

    PCMSK2 = STOP_PIN;
    PCICR = _BV(PCIE2);
    stop_left_ms = PIND & STOP_PIN ? STOP_HOLD_MS : 0;
    sei();
}

// The HX711 powers down if its clock stays high for 60 us. Both interrupts together take under 10.
static bool clock_one_bit(void) {
    PORTD |= CLOCK_PIN;
    _delay_us(1);
    bool bit = PIND & DATA_PIN;
    PORTD &= ~CLOCK_PIN;
    _delay_us(1);
    return bit;
}

// Takes a conversion if one is ready, as 24 bits of two's complement.
static bool read_converter(uint32_t *counts) {
    if (PIND & DATA_PIN) {
        return false;
    }
    uint32_t bits = 0;
    for (uint8_t i = 0; i < 24; i++) {
        bits = bits << 1 | clock_one_bit();
    }
    // The 25th pulse selects channel A at a gain of 128, and raises the data pin. One that stays low is shorted.
    clock_one_bit();
    if (!(PIND & DATA_PIN)) {
        return false;
    }
    *counts = bits;
    return true;
}

static void send_byte(uint8_t byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

// COBS, for under 254 bytes: each run up to a zero or the end is led by its length plus one.
static void send_stuffed(const uint8_t *bytes, uint8_t length) {
    for (uint8_t first = 0, end = 0; end <= length; first = ++end) {
        while (end < length && bytes[end] != 0) {
            end++;
        }
        send_byte(end - first + 1);
        for (uint8_t i = first; i < end; i++) {
            send_byte(bytes[i]);
        }
    }
}

static void send_frame(uint8_t flags, uint32_t stamp_ms, uint32_t counts) {
    uint8_t bytes[PAYLOAD_BYTES + 2] = {
        VERSION, flags, stamp_ms, stamp_ms >> 8, stamp_ms >> 16, stamp_ms >> 24, counts, counts >> 8, counts >> 16,
    };
    uint16_t checksum = 0xFFFF;
    for (uint8_t i = 0; i < PAYLOAD_BYTES; i++) {
        checksum = _crc_xmodem_update(checksum, bytes[i]);
    }
    bytes[PAYLOAD_BYTES] = checksum;
    bytes[PAYLOAD_BYTES + 1] = checksum >> 8;
    send_byte(0);
    send_stuffed(bytes, sizeof bytes);
    send_byte(0);
}

int main(void) {
    start();
    uint32_t sent_ms = 0;
    bool sent_stop = false;
    for (;;) {
        uint32_t counts = 0;
        bool sampled = read_converter(&counts);
        bool stop = stop_left_ms > 0;
        uint32_t stamp_ms = now_ms();
        if (sampled || (stop && !sent_stop) || stamp_ms - sent_ms >= HEARTBEAT_MS) {
            PORTB = stop ? LED_PIN : 0;
            send_frame((stop ? STOP_FLAG : 0) | (sampled ? SAMPLE_FLAG : 0), stamp_ms, counts);
            sent_ms = stamp_ms;
            sent_stop = stop;
        }
    }
}

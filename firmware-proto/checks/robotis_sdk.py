"""Talks to the emulated WidowX with ROBOTIS's own SDK (PyPI: dynamixel-sdk).

The driver and the emulator share a codec, so they could share a mistake. The SDK shares nothing with either.

    jenga sim serve --dir DIR --errors none &
    python3 firmware-proto/checks/robotis_sdk.py DIR/sim-arm
"""

import sys
import time

import dynamixel_sdk as sdk

MODELS = {number: 1060 if number in (8, 9) else 1020 for number in range(1, 11)}
TURNTABLE = 10
RETURN_DELAY, TORQUE, WATCHDOG, GOAL, POSITION = 9, 64, 98, 116, 132
RANGE_ERROR, LIMIT_ERROR, ACCESS_ERROR = 4, 6, 7
DONE = (sdk.COMM_SUCCESS, 0)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: got {found}, wanted {wanted}")
    print(f"ok  {what}")


def main(path: str) -> None:
    port, bus = sdk.PortHandler(path), sdk.PacketHandler(2.0)
    expect("open", port.setBaudRate(1_000_000), True)
    expect("ping", {n: bus.ping(port, n) for n in MODELS}, {n: (model, *DONE) for n, model in MODELS.items()})
    expect("no answer from an absent id", bus.ping(port, 77)[1], sdk.COMM_RX_TIMEOUT)
    expect("broadcast ping", {n: found[0] for n, found in bus.broadcastPing(port)[0].items()}, MODELS)

    reader = sdk.GroupSyncRead(port, bus, POSITION, 4)
    for number in MODELS:
        reader.addParam(number)
    expect("sync read", reader.txRxPacket(), sdk.COMM_SUCCESS)
    start = reader.getData(TURNTABLE, POSITION, 4)
    expect("read", bus.read4ByteTxRx(port, TURNTABLE, POSITION), (start, *DONE))

    expect("goal", bus.write4ByteTxRx(port, TURNTABLE, GOAL, start), DONE)
    expect("torque on", bus.write1ByteTxRx(port, TURNTABLE, TORQUE, 1), DONE)
    expect("EEPROM is locked", bus.write1ByteTxRx(port, TURNTABLE, RETURN_DELAY, 0)[1], ACCESS_ERROR)
    expect("goal past the limit", bus.write4ByteTxRx(port, TURNTABLE, GOAL, 5000)[1], LIMIT_ERROR)

    writer = sdk.GroupSyncWrite(port, bus, GOAL, 4)
    for step in range(1, 21):
        writer.clearParam()
        writer.addParam(TURNTABLE, list((start + step).to_bytes(4, "little")))
        writer.txPacket()
        time.sleep(0.02)
    time.sleep(0.5)
    expect("sync write turns the table", abs(bus.read4ByteTxRx(port, TURNTABLE, POSITION)[0] - start - 20) <= 3, True)

    expect("watchdog", bus.write1ByteTxRx(port, TURNTABLE, WATCHDOG, 5), DONE)
    time.sleep(0.4)
    expect("watchdog trips", bus.read1ByteTxRx(port, TURNTABLE, WATCHDOG), (255, *DONE))
    expect("goals are then refused", bus.write4ByteTxRx(port, TURNTABLE, GOAL, start)[1], RANGE_ERROR)
    expect("reboot", bus.reboot(port, TURNTABLE), DONE)
    expect("torque is off", bus.read1ByteTxRx(port, TURNTABLE, TORQUE), (0, *DONE))

    # Written one at a time, a goal PWM of -1 and a goal current of 253 read back as FF FF FD 00.
    bus.write2ByteTxRx(port, TURNTABLE, 100, 0xFFFF)
    bus.write2ByteTxRx(port, TURNTABLE, 102, 0x00FD)
    expect("a stuffed status", bus.read4ByteTxRx(port, TURNTABLE, 100), (0x00FDFFFF, *DONE))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

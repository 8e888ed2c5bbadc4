// The jaws' drive. The servo is too heavy to float, so it stays on the frame and pulls a line through a tube.
// Each pad moves as far as the drum's rim.

module drum() translate([servo_axis.x, drum_y[1], servo_axis.y]) rotate([90, 0, 0]) difference() {
    width = extent(drum_y);
    rim = drum_radius + 1.5;
    rotate_extrude($fn = 36) polygon([
        [0, 0], [rim, 0], [rim, width / 2 - 1.8], [drum_radius, width / 2 - 0.3], [drum_radius, width / 2 + 0.3],
        [rim, width / 2 + 1.8], [rim, width], [0, width]
    ]);
    along_z([-1, width + 1]) {
        horn_holes([1, 1] * horn_circle(jaws_servo), horn_hole(jaws_servo));
        // The line comes up through the notch, and is clamped under a screw in the hole.
        rectangle([drum_radius - 0.5, rim + 1], around(0, 1));
        discs([[drum_radius - 3, 0]], m2_tap);
    }
    // The screws' heads sink in, to clear the card.
    along_z([width - 1.6, width + 1]) discs([[drum_radius - 3, 0]], 4.4);
    along_z([2.5, width + 1]) offset(1.3) horn_holes([1, 1] * horn_circle(jaws_servo), horn_hole(jaws_servo));
}

module servo() {
    box(servo_x, [drum_y[1] + 2, plate_y[0]], servo_z);
    along_y([drum_y[1], plate_y[0]]) discs([servo_axis], 20);
}

module tube() for (i = [1:len(tube_path) - 1]) hull()
    for (point = [tube_path[i - 1], tube_path[i]]) translate(point) sphere(d = tube_outside, $fn = 8);

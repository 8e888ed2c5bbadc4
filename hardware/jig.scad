// A corner against which the tower is built, in the middle of the platter. It has not been printed.
// Two M3 screws stand out below it. Press them against the platter's rim, build, and draw the jig straight back.

include <simulated.scad>
include <bought.scad>
include <shapes.scad>

// The rig file's `blocks.length_m`, in millimetres.
block_length = 75;

// Six layers. Those above are lined up on these.
height = 90;
wall = 3;
face = -block_length / 2;
pins = [for (angle = [175, 275]) (platter_radius + 1.5) * [cos(angle), sin(angle)]];

module corner() difference() {
    rectangle([face - wall, -face - 10], [face - wall, -face - 10]);
    rectangle([face, -face], [face, -face]);
    // Room for the blocks' edges, where a printer would round the corner.
    discs([[face, face]], 2);
}

along_z([0, height]) corner();
along_z([0, 5]) difference() {
    hull() {
        corner();
        discs(pins, 12);
    }
    rectangle([face, platter_radius], [face, platter_radius]);
    discs([[face, face]], 2);
    discs(pins, m3_tap);
}

// The flexure on which the jaws float. `lift` and `side` are how far they have moved from mid travel.

// The left pair of leaves. Mirrored, it is the right pair.
module lift_leaves(lift = 0) {
    module block(x) difference() {
        rectangle(x, float_z);
        discs([for (z = float_screw_z) [middle(x), z]], x == crossbar_x ? m2_clear : m2_tap);
    }
    along_y([lift_leaf_y[0], plate_y[0]]) block(lift_root_x);
    along_y(lift_leaf_y) {
        for (z = lift_leaf_z) leaf([lift_leaf_x[0], z + lift], [lift_leaf_x[1], z], lift_thickness);
        translate([0, lift]) block(crossbar_x);
    }
    // It runs in the side plate's slot, whose ends are the stops.
    box(around(middle(crossbar_x), stop_peg), [lift_leaf_y[1], plate_y[1] - 0.5], around(middle(float_z) + lift, stop_peg));
}

module link(lift = 0, side = 0) {
    beam_x = [hinges_x[0] + hinge_length / 2, hinges_x[1] - hinge_length / 2];
    swing = side / extent(hinges_x);
    // The bumper meets the leaves' roots at the end of the travel.
    bumper_half_width = lift_leaf_y[0] - float_travel * (beam_x[1] - hinges_x[0]) / extent(hinges_x);
    translate([0, 0, lift]) difference() {
        along_z(float_z) {
            rectangle(crossbar_x, around(0, 2 * lift_leaf_y[0]));
            rectangle(around(hinges_x[0], hinge_length + 0.2), around(0, hinge_thickness));
            multmatrix([[1, 0, 0, 0], [swing, 1, 0, -swing * hinges_x[0]], [0, 0, 1, 0]]) {
                rectangle(beam_x, around(0, link_thickness));
                rectangle([beam_x[1] - 4, beam_x[1]], around(0, 2 * bumper_half_width));
            }
            translate([0, side]) {
                rectangle(around(hinges_x[1], hinge_length + 0.2), around(0, hinge_thickness));
                rectangle(bracket_x, around(0, 21));
                rectangle([bracket_x[0], bracket_x[0] + 1.2], around(0, 2 * wing_half_width));
            }
        }
        along_y(around(0, 2 * lift_leaf_y[1])) discs([for (z = float_screw_z) [middle(crossbar_x), z]], m2_tap);
        translate([0, side, 0]) {
            along_x([bracket_x[0] - 1, bracket_x[1] + 1]) discs(carriage_screws, m2_tap);
            // The pinion's axle must stop short of the hinge.
            along_x([bracket_x[0] + 0.8, bracket_x[1] + 1]) discs([[0, body_raised]], m2_tap);
        }
    }
}

// The tool: a sprung probe on a load cell, and floating jaws. It has not been printed.
// docs/build-a-rig.md says how to print and assemble it.

include <simulated.scad>
include <bought.scad>
include <shapes.scad>
include <tool/layout.scad>
include <tool/sizing.scad>
include <tool/probe.scad>
include <tool/float.scad>
include <tool/jaws.scad>
include <tool/drive.scad>
include <tool/frame.scad>

// One of the names below, laid as it should be printed; or "all", or "inside" to see it without its right side.
part = "inside";

// Stands a part on its face at this y.
module on_left_face(y) rotate([-90, 0, 0]) translate([0, -y, 0]) children();
module on_right_face(y) rotate([90, 0, 0]) translate([0, -y, 0]) children();
module on_back_face(x) rotate([0, -90, 0]) translate([-x, 0, 0]) children();

module both_sides() for (side = [0, 1]) mirror([0, side, 0]) children();

module assembly(closed) {
    gap = 25;
    color("silver") {
        frame();
        if (closed) lid();
    }
    color("slategray") mount();
    color("white") if (closed) both_sides() card();
    color("darkorange") {
        probe_spring();
        rod();
    }
    color("dodgerblue") both_sides() lift_leaves();
    color("mediumseagreen") link();
    color("tan") carriage();
    color("gold") {
        upper_jaw(gap);
        lower_jaw(gap);
    }
    color("crimson") {
        pinion(gap);
        drum();
    }
    color("dimgray") {
        servo();
        load_cell();
        guide_rods();
        rubber_pads(gap);
    }
    color("orchid") tube();
}

if (part == "all" || part == "inside") {
    assembly(closed = part == "all");
    report_sizes();
}
else if (part == "frame") on_left_face(plate_y[1]) frame();
else if (part == "lid") on_right_face(-plate_y[1]) lid();
else if (part == "mount") translate([0, 0, standoff]) rotate([0, -135, 0]) mount();
else if (part == "card") on_left_face(card_face - 0.1) card();
else if (part == "probe_spring") on_right_face(probe_leaf_y[0]) probe_spring();
else if (part == "rod") on_right_face(-probe_half_width) rod();
else if (part == "left_leaves") on_right_face(lift_leaf_y[0]) lift_leaves(lift_sag);
else if (part == "right_leaves") mirror([1, 0, 0]) on_right_face(lift_leaf_y[0]) lift_leaves(lift_sag);
else if (part == "link") translate([0, 0, -float_z[0]]) link();
else if (part == "carriage") on_back_face(back_plate_x[0]) carriage();
else if (part == "upper_jaw") on_left_face(jaw_back(0)) upper_jaw(0);
else if (part == "lower_jaw") on_right_face(-jaw_back(0)) lower_jaw(0);
else if (part == "pinion") on_back_face(teeth_x[0]) pinion(0);
else if (part == "drum") on_left_face(drum_y[1]) drum();
else assert(part == "none", str("there is no part named ", part));

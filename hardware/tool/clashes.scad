// Where parts of the tool overlap, with its springs at some share of their travel. .ci/check-hardware wants no overlap
// short of the stops, one just past each stop, and nothing outside the simulator's outline.

include <../tool.scad>

part = "none";
test = "moving";
// Each as a share of the way to its stop.
lift_share = 0;
side_share = 0;
push_share = 0;
gap = jaws_open;

lift = lift_share * float_travel;
side = side_share * float_travel;
push = push_share * probe_travel;
// Parts that are screwed together touch, which is no clash.
hair = 0.01;

module fixed() {
    frame();
    lid();
    both_sides() card();
}

module floating_jaws() translate([hair, side, lift]) {
    carriage();
    upper_jaw(gap);
    lower_jaw(gap);
}

module mount_screw_heads() at_flange() along_z([2.5, 4.5])
    for (angle = [45:90:315]) rotate(angle) discs([[flange_circles[0] / 2, 0]], 5.7);

// What the simulator keeps clear of the tower, widened only away from both working ends.
module allowed_space() intersection() {
    union() {
        box([-200, card_half_side], around(0, 2 * card_face), [-card_half_side, 200]);
        box([0, body_length + 2 * hair], around(0, 2 * jaws_body_half_width), [carriage_z[0], 200]);
        box([0, jaws_reach + pad_half.x + 2 * hair], around(0, jaws_open + 4 * pad_half.y), around(0, 2 * pad_half.z));
        box(around(0, 2 * probe_half_width), around(0, 2 * probe_half_width), [-probe_reach, 0]);
    }
    at_flange() translate([0, 0, 250 - hair]) cube(500, center = true);
}

// Each child against all before it.
module overlap() for (i = [1:$children - 1]) intersection() {
    children(i);
    children([0:i - 1]);
}

module narrowed(hairs = 1) scale([1, 1 - hairs * hair / 10, 1]) children();

module still_parts() {
    fixed();
    narrowed() mount();
    mount_screw_heads();
    narrowed() servo();
    translate([0, 0, -hair]) load_cell();
}

module moving_parts() {
    narrowed() both_sides() lift_leaves(lift);
    translate([0, 0, -2 * hair]) probe_spring(push);
    narrowed(2) link(lift, side);
    floating_jaws();
}

if (test == "still") overlap() {
    fixed();
    narrowed() mount();
    narrowed() servo();
    translate([0, -0.1, 0]) drum();
    translate([0, 0, -hair]) load_cell();
}
else if (test == "moving") overlap() {
    narrowed() both_sides() lift_leaves(lift);
    translate([0, 0, -2 * hair]) probe_spring(push);
    narrowed(2) link(lift, side);
    floating_jaws();
    still_parts();
}
else if (test == "jaws") overlap() {
    carriage();
    upper_jaw(gap);
    lower_jaw(gap);
    pinion(gap);
}
else if (test == "stops") overlap() {
    frame();
    narrowed() lift_leaves(lift);
    narrowed(2) link(lift, side);
    translate([0, 0, -2 * hair]) probe_spring(push);
}
else if (test == "outline") difference() {
    union() {
        still_parts();
        moving_parts();
        rod();
        drum();
    }
    allowed_space();
}
else assert(false, str("there is no test named ", test));

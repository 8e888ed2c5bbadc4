// The starter rig's finger: one print, in PLA, laid as it should be printed. It has not been printed.
// Its axes are the tool frame's, with x forward from the socket's front. A carriage with two rods slides along y on two leaves.

include <shapes.scad>
include <simulated_finger.scad>

// The shut jaws of an SO-101 end 2 mm behind the front. Half their width and height there, and at the socket's mouth.
jaws_tip = [4.5, 3];
jaws_mouth = [9.5, 7];
socket_depth = 24;
wall = 1.2;

// One line of a 0.4 mm nozzle. Stiffness goes with its cube, and calibration measures it.
leaf_thickness = 0.42;
leaf_height = 5;
pla_modulus = 3500;

bed = finger_fork.z - finger_rod_half_width;
leaf_span = [-2, finger_fork.x - 4];
leaf_y = 10.5;
card_y = around(finger_card_middle.y, 2 * finger_card_half[0]);
card_z = around(finger_card_middle.z, 2 * finger_card_half[1]);
// Outside the right leaf, by more than the carriage's travel.
post_y = [-26.5, -22.5];

spring = 2 * pla_modulus * leaf_height * pow(leaf_thickness / extent(leaf_span), 3) / pow(sin(finger_splay * 180 / PI), 2);
assert(abs(spring / finger_spring - 1) < 0.1, "the leaves are not as stiff as the simulator's");
assert(-leaf_y - 2 * wall - post_y[1] >= finger_travel, "the carriage would meet the socket");

module slice(x, half) along_x(around(x, 0.01)) rectangle(around(0, 2 * half[0]), around(0, 2 * half[1]));

module socket() difference() {
    union() {
        hull() for (end = [[-0.005, jaws_tip], [-2 - socket_depth, jaws_mouth]])
            along_x(around(end[0], 0.01)) rectangle(around(0, 2 * (end[1][0] + wall)), [bed, end[1][1] + wall]);
        box([-6, leaf_span[0]], around(0, 2 * (leaf_y + wall)), [bed, bed + leaf_height]);
    }
    hull() {
        slice(-2, jaws_tip);
        slice(-2.1 - socket_depth, jaws_mouth);
    }
}

// A plate on a post, which widens at 45° and has a rib behind it.
module card(y, post, foot_z) {
    along_x([0, finger_card_thickness]) polygon([[post[0], foot_z], [post[1], foot_z], [post[1], card_z[0] - abs(y[1] - post[1])],
        [y[1], card_z[0]], [y[1], card_z[1]], [y[0], card_z[1]], [y[0], card_z[0]], [post[0], card_z[0] - abs(post[0] - y[0])]]);
    along_y(around(middle(post), wall)) polygon([[0.1, foot_z], [6, foot_z], [finger_card_thickness, card_z[1] - 10], [0.1, card_z[1] - 10]]);
}

module carriage() {
    low = [bed, bed + leaf_height];
    box([leaf_span[1], finger_fork.x], around(0, 2 * (leaf_y + wall)), low);
    along_z(low) bars([[leaf_span[1] + 2, -leaf_y], [leaf_span[1] - 12, middle(post_y)], [2, middle(post_y)]], 4.6);
    card([-card_y[1], -card_y[0]], post_y, bed);
    for (side = [-1, 1]) translate([finger_fork.x, 0, 0]) rotate(side * finger_splay * 180 / PI)
        box([-2, finger_rod], around(0, 2 * finger_rod_half_width), around(finger_fork.z, 2 * finger_rod_half_width));
}

translate([0, 0, -bed]) {
    color("steelblue") {
        socket();
        box([-3, 6], [1, 8], [bed, bed + leaf_height]);
        card(card_y, [card_y[0], 8], bed);
    }
    color("limegreen") for (y = [-leaf_y, leaf_y])
        box([leaf_span[0] - 0.1, leaf_span[1] + 0.1], around(y, leaf_thickness), [bed, bed + leaf_height]);
    color("orange") carriage();
}

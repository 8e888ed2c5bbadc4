// The frame, which is the left plate and its posts; the lid, which is the right plate; the arm's mount; and the cards.

bar_width = 6;
float_root_screws = [for (z = float_screw_z) [middle(lift_root_x), z]];
// The lid screws to these. The last stands beside the tube, not over it.
posts = [overload_post, front_post, tube_post];
peg_slot = [middle(crossbar_x), middle(float_z)];
ledge = [middle(cell_ledge_x), middle(cell_ledge_z)];

module plate_outline() difference() {
    union() {
        lower_back = [peg_slot.x, ledge.y];
        upper_front = [front_post.x, 29];
        bars([mount_screws[0], [peg_slot.x, 29], mount_screws[1], mount_screws[0], lower_back, ledge, overload_post,
            front_post, [front_post.x, 60], tube_post], bar_width);
        bars([upper_front, [peg_slot.x, 29], lower_back], bar_width);
        bars([[peg_slot.x, 29], overload_post, upper_front], bar_width - 2);
        discs(mount_screws, 8);
        rectangle(around(peg_slot.x, stop_peg + 8), around(peg_slot.y, stop_peg + 2 * float_travel + 6));
        children();
    }
    rectangle(around(peg_slot.x, stop_peg + 2.4), around(peg_slot.y, stop_peg + 2 * float_travel));
    discs(mount_screws, m3_clear);
}

// In the left plate, so that the card lies flat over their heads.
module countersunk(points) for (point = points) translate([point.x, plate_y[1], point.y]) rotate([90, 0, 0]) {
    translate([0, 0, -0.1]) cylinder(d1 = 4.4, d2 = m2_clear, h = 1.2, $fn = 12);
    cylinder(d = m2_clear, h = extent(plate_y) + 0.1, $fn = 12);
}

// The servo lies between low walls, under two cable ties that pass around it and the plate.
module cradle() along_y([plate_y[0] - 10, plate_y[0]]) {
    for (z = [servo_z[0] - fit - 0.8, servo_z[1] + fit + 0.8]) rectangle([servo_x[0] + 4, servo_x[1] - 4], around(z, 1.6));
    rectangle([servo_x[0] - fit - 1.6, servo_x[0] - fit], [servo_z[0], servo_z[0] + 5]);
}

module frame() difference() {
    union() {
        along_y(plate_y) plate_outline() {
            for (z = servo_z) bars([[servo_x[0], z], [front_post.x, z]], bar_width);
            bars([[servo_x[0], 29], [servo_x[0], servo_z[1]], mount_screws[1]], bar_width);
        }
        cradle();
        along_y([-plate_y[0], plate_y[1]])
            for (post = [each posts, [tube_path[0].x - 1, tube_post.y]]) translate(post) square(post_size, center = true);
        along_z(cell_ledge_z) difference() {
            rectangle(cell_ledge_x, [cell_y[0], plate_y[0]]);
            cell_holes(middle(cell_x) + cell_hole_spacing.x / 2);
        }
    }
    countersunk(float_root_screws);
    along_y([-plate_y[1], -plate_y[0] + 7]) discs(posts, m2_tap);
    translate([tube_path[0].x, tube_path[0].y]) {
        along_z([tube_post.y - 1.5, tube_post.y + post_size]) circle(d = tube_outside + fit);
        along_z(around(tube_post.y, post_size + 1)) circle(d = tube_bore);
    }
}

module lid() mirror([0, 1, 0]) difference() {
    along_y(plate_y) plate_outline();
    countersunk([each float_root_screws, each posts]);
}

// It is screwed to the arm first, and the tool then slides over its bars.
module mount() at_flange() difference() {
    along_y(between_plates) {
        rectangle(around(0, 2 * mount_bar_offset), [0, 2.5]);
        for (side = [-1, 1]) difference() {
            rectangle(around(side * mount_bar_offset, post_size), [0, 2 * mount_screw_depth - 1]);
            discs([[side * mount_bar_offset, mount_screw_depth]], m3_tap);
        }
    }
    along_z([-1, 3]) horn_holes(flange_circles, flange_hole);
}

// The left one. Tape behind it and the paper on it make up the rest of `card_thickness`.
module card() box(around(0, 2 * card_half_side), [card_face - 0.7, card_face - 0.1], around(0, 2 * card_half_side));

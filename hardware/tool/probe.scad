// The probe. Nothing slides, and all of its force passes through the load cell until the carrier's lug meets the
// frame's overload post. `push` is how far the rod is pushed in.

rod_socket_top = carrier_z[1] - 3;

module cell_holes(x) discs([for (side = [-1, 1]) [x, middle(cell_y) + side * cell_hole_spacing.y / 2]], m3_clear);

module probe_spring(push = 0) {
    root_z = shifted(probe_leaf_z, probe_travel / 2);
    along_y(probe_leaf_y) {
        for (i = [0, 1]) leaf([probe_leaf_x[0], root_z[i]], [probe_leaf_x[1], probe_leaf_z[i] + push], probe_leaf_thickness);
        rectangle(probe_root_x, [root_z[0] - 2, root_z[1] + 2]);
    }
    // The shelf under the cell's free end.
    along_z([root_z[0] - 2, cell_z[0]]) difference() {
        rectangle([cell_x[0], cell_x[0] + 7], [probe_leaf_y[1], cell_y[1]]);
        cell_holes(middle(cell_x) - cell_hole_spacing.x / 2);
    }
    translate([0, 0, push]) difference() {
        along_y(probe_leaf_y) {
            rectangle(carrier_x, carrier_z);
            rectangle([0, overload_post.x + 1], [carrier_z[0], probe_lug_top]);
        }
        socket = around(0, 2 * probe_half_width + fit);
        box(socket, socket, [carrier_z[0] - 1, rod_socket_top]);
    }
}

module rod(push = 0) {
    side = around(0, 2 * probe_half_width);
    box(side, side, shifted([-probe_reach, rod_socket_top], push));
}

module load_cell() box(cell_x, cell_y, cell_z);

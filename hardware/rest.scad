// The arm's rest: a shelf on a wooden dowel, under the parked wrist. It has not been printed.
// The dowel stands to one side, so that the tool can hang under the shelf. Each layout drawing gives its place and length.

include <bought.scad>
include <shapes.scad>

// shelf or foot, laid as it should be printed; or "all".
part = "all";

// From the dowel to the middle of the wrist.
shelf_reach = 70;
shelf_half_depth = 22;
// Between each end of the dowel and the outer face of its part.
end_wall = 6;
socket_depth = 34;

module socket() difference() {
    cylinder(d = dowel_diameter + 10, h = end_wall + socket_depth);
    along_z([end_wall, 50]) circle(d = dowel_diameter + 2 * fit);
    along_x([-30, 0]) discs([[0, end_wall + socket_depth / 2]], wood_screw_clear);
}

// Upside down. Foam goes on its flat face, and stops the wrist from sliding.
module shelf() {
    socket();
    along_z([0, end_wall]) hull() {
        circle(d = dowel_diameter + 10);
        rectangle(around(shelf_reach, 60), around(0, 2 * shelf_half_depth));
    }
    along_y(around(0, 6)) polygon([[dowel_diameter / 2 + 2, 0], [shelf_reach + 25, 0], [shelf_reach + 25, end_wall],
        [dowel_diameter / 2 + 2, end_wall + socket_depth]]);
}

module foot() {
    screws = [for (angle = [45:90:315]) 35 * [cos(angle), sin(angle)]];
    socket();
    along_z([0, end_wall]) difference() {
        hull() discs(screws, 14);
        discs(screws, wood_screw_clear);
    }
}

if (part == "all") {
    foot();
    color("tan") along_z([end_wall, 250 - end_wall]) circle(d = dowel_diameter);
    translate([0, 0, 250]) rotate([180, 0, 0]) shelf();
}
else if (part == "shelf") shelf();
else if (part == "foot") foot();
else assert(false, str("there is no part named ", part));

// The camera's stand: a dowel between a foot and a head. It has not been printed.
// The head has an upright fin, so that a webcam lies on its side, held by its clip and a cable tie, or by its tripod screw.

include <bought.scad>
include <shapes.scad>
use <rest.scad>

// camera_head or camera_foot, laid as it should be printed; or "all".
part = "all";

fin_thickness = 6;
fin_reach = 65;
fin_height = 40;
tripod_screw_clear = 6.6;

// Upside down.
module camera_head() {
    socket();
    along_y(around(0, fin_thickness)) difference() {
        rectangle([dowel_diameter / 2 + 2, fin_reach], [0, fin_height]);
        discs([[fin_reach - 20, fin_height / 2]], tripod_screw_clear);
        discs([[24, 10], [24, fin_height - 10]], 5);
    }
}

if (part == "all") {
    foot();
    color("tan") along_z([6, 244]) circle(d = dowel_diameter);
    translate([0, 0, 250]) rotate([180, 0, 0]) camera_head();
    %box([30, 60], [3, 33], [185, 275]);
}
else if (part == "camera_head") camera_head();
else if (part == "camera_foot") foot();
else assert(false, str("there is no part named ", part));

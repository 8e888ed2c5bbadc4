// The turntable, with the platter's top at z = 0. It has not been printed.
// A bearing at the top of the pedestal carries the tower. The servo hangs from the spindle, and its pocket takes only
// its torque, so nothing depends on its exact height.

include <simulated.scad>
include <bought.scad>
include <shapes.scad>

// platter, spindle or pedestal, laid as it should be printed; or "all", or "section".
part = "section";

servo = turntable_servo;
servo_x = shifted([0, servo_length(servo)], -servo_axis_inset(servo));
servo_y = around(0, servo_width(servo));
floor_z = -platter_height;
horn_z = floor_z + 1 + servo_height(servo);
flange_z = shifted([-4, 2], -platter_thickness);
flange_radius = pedestal_radius - 2;
bearing_z = shifted([-bearing[2], 0], flange_z[0] - 1);
wall = 3;
platter_screws = [for (angle = [0:120:240]) 18 * [cos(angle), sin(angle)]];

module platter() difference() {
    along_z([-platter_thickness, 0]) difference() {
        circle(r = platter_radius);
        discs(platter_screws, m3_clear);
        // At the servo's zero, this notch points away from the arm.
        translate([platter_radius, 0]) circle(r = 1.5, $fn = 4);
    }
    for (screw = platter_screws) translate([screw.x, screw.y, -3]) cylinder(d1 = m3_clear, d2 = 9, h = 3.01);
    // The spindle's flange sits in this recess, which centres it.
    along_z([-platter_thickness - 1, flange_z[1]]) circle(r = flange_radius + fit / 2);
}

// Hollow, so that a screwdriver reaches the horn's screws.
module spindle() difference() {
    union() {
        along_z([horn_z, flange_z[1]]) circle(d = bearing[0] - fit / 2);
        along_z([bearing_z[1], flange_z[0]]) circle(d = bearing[0] + 3);
        along_z(flange_z) difference() {
            circle(r = flange_radius);
            discs(platter_screws, m3_tap);
        }
    }
    along_z([horn_z + 3, 0]) circle(d = bearing[0] - 4);
    along_z([horn_z - 1, horn_z + 4]) horn_holes([1, 1] * horn_circle(servo), horn_hole(servo));
}

module pedestal() difference() {
    feet = [for (angle = [45:90:315]) 55 * [cos(angle), sin(angle)]];
    union() {
        along_z([floor_z, bearing_z[1]]) circle(r = pedestal_radius);
        along_z([floor_z, horn_z - 8]) offset(delta = fit + wall) rectangle(servo_x, servo_y);
        along_z([floor_z, floor_z + 5]) difference() {
            hull() discs(feet, 14);
            discs(feet, wood_screw_clear);
        }
    }
    // The servo goes in from below. Its cables leave by the open end of the pocket.
    along_z([floor_z - 1, horn_z + 2]) offset(delta = fit) rectangle(servo_x, servo_y);
    box([0, 60], around(0, 20), [floor_z - 1, floor_z + 16]);
    along_z([floor_z, bearing_z[0]]) circle(d = bearing[1] - 3);
    along_z([bearing_z[0], 0]) circle(d = bearing[1] + fit / 2);
    // A screw on each side takes up the servo's play.
    along_y(around(0, 60)) discs([[servo_x[1] - 6, floor_z + 20]], m3_tap);
}

module assembly() {
    color("tan") platter();
    color("darkorange") spindle();
    color("silver") pedestal();
    color("dimgray") {
        box(servo_x, servo_y, [floor_z + 1, horn_z]);
        along_z(bearing_z) difference() {
            circle(d = bearing[1]);
            circle(d = bearing[0]);
        }
    }
}

if (part == "all") assembly();
else if (part == "section") intersection() {
    assembly();
    box([-100, 100], [0, 100], [floor_z - 1, 1]);
}
else if (part == "platter") rotate([180, 0, 0]) platter();
else if (part == "spindle") rotate([180, 0, 0]) translate([0, 0, -flange_z[1]]) spindle();
else if (part == "pedestal") translate([0, 0, -floor_z]) pedestal();
else assert(false, str("there is no part named ", part));

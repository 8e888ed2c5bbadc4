// Materials and bought parts, in millimetres, newtons and grams. These are nominal figures, never checked against
// the things themselves: measure yours before you print.

// wx250s, so101 or ar4
arm = "wx250s";

// Printed PETG, along its lines.
modulus = 2000;
poisson = 0.38;
shear_modulus = modulus / (2 * (1 + poisson));
// About half of its strength.
allowed_stress = 25;
thinnest_wall = 0.38;
// Between printed parts that must slide or fit.
fit = 0.2;

// Holes for screws: one that a screw passes through, and one in which it cuts its thread.
m2_clear = 2.3;
m2_tap = 1.7;
m3_clear = 3.3;
m3_tap = 2.6;
wood_screw_clear = 4.3;

// [length, width, height to the horn's face, from the near end to the axis, the horn's bolt circle, its screws' holes]
dynamixel_430 = [46.5, 28.5, 36, 11.25, 16, m2_clear];
feetech_3215 = [45.2, 24.7, 38, 10.1, 14, m3_clear];
// A standard hobby servo with a round metal horn.
hobby_servo = [40.5, 20.2, 45, 10, 14, m3_clear];
function servo_length(servo) = servo[0];
function servo_width(servo) = servo[1];
function servo_height(servo) = servo[2];
function servo_axis_inset(servo) = servo[3];
function horn_circle(servo) = servo[4];
function horn_hole(servo) = servo[5];

assert(arm == "wx250s" || arm == "so101" || arm == "ar4", "arm must be wx250s, so101 or ar4");
jaws_servo = arm == "wx250s" ? dynamixel_430 : arm == "so101" ? feetech_3215 : hobby_servo;
turntable_servo = arm == "so101" ? feetech_3215 : dynamixel_430;
// The least and the greatest circle on which the flange's four screws may lie. The AR4's is a guess, so it has slots.
flange_circles = arm == "wx250s" ? [16, 16] : arm == "so101" ? [14, 14] : [18, 30];
flange_hole = arm == "wx250s" ? m2_clear : m3_clear;

// A small bar load cell such as the TAL221, with two M3 holes at each end.
cell_size = [47, 12, 6];
cell_hole_spacing = [40, 6];

// The jaws' drive: braided fishing line in a PTFE tube.
tube_outside = 2;
tube_bore = 1;
tube_modulus = 500;
// Force for each unit of strain.
line_stiffness = 2500;
line_friction = 0.05;
// Steel, on which the greased racks slide.
guide_diameter = 2;
guide_friction = 0.15;
rubber_thickness = 1;

// A 6805: [bore, outside, width].
bearing = [25, 37, 7];
dowel_diameter = 20;

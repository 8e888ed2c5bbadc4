// The jaws. The line draws the upper rack shut, the pinion draws the lower one after it, and a light spring on a guide
// of each opens them again. `gap` is between the pads.

pressure_angle = 28;
tooth_pitch = PI * tooth_module;
backlash = 0.2;
teeth_x = [rack_x[0], rack_x[0] + 6];
cheek_y = [jaws_open / 2 + 2 * pad_half.y + fit, jaws_body_half_width];
guides = [for (x = guides_x, side = [-1, 1]) [x, body_raised + side * guide_from_axis]];

function jaw_back(gap) = gap / 2 + 2 * pad_half.y;

module about_pinion(angle) translate([0, 0, body_raised]) rotate([angle, 0, 0]) translate([0, 0, -body_raised]) children();

module carriage() difference() {
    union() {
        box(back_plate_x, around(0, 2 * cheek_y[1]), carriage_z);
        for (turn = [0, 180]) about_pinion(turn) box([back_plate_x[0], rack_x[1] + 1], cheek_y, carriage_z);
        box(back_plate_x, tube_socket_y, [carriage_z[1], line_end.y + 2.5]);
        box([back_plate_x[0], line_end.x + 2.5], tube_socket_y, [carriage_z[1] + 2 * fit, line_end.y + 2.5]);
    }
    along_y(around(0, 2 * cheek_y[1] + 1)) discs(guides, guide_diameter);
    along_x([back_plate_x[0] - 1, back_plate_x[1] + 1]) discs([each carriage_screws, [0, body_raised]], m2_clear);
    along_y([tube_socket_y[0] - 1, tube_socket_y[1] - 1.5]) discs([line_end], tube_outside + fit);
    along_y(shifted(tube_socket_y, 1)) discs([line_end], tube_bore);
}

// The upper rack, with its back at y = 0.
module rack() {
    pitch_z = body_raised + pinion_radius;
    root_z = pitch_z + 1.25 * tooth_module;
    along_y([-rack_length, 0]) difference() {
        rectangle(rack_x, [root_z, carriage_z[1]]);
        discs(guides, guide_diameter + fit / 2);
    }
    function half_width(z) = tooth_pitch / 4 - backlash / 4 + (z - pitch_z) * tan(pressure_angle);
    tip_z = pitch_z - tooth_module;
    along_x(teeth_x) for (y = [-tooth_pitch * 1.5:-tooth_pitch:-rack_length + tooth_pitch / 2 - 0.2]) translate([y, 0])
        polygon([[-half_width(tip_z), tip_z], [half_width(tip_z), tip_z], [half_width(root_z), root_z], [-half_width(root_z), root_z]]);
    // It reaches over to the finger's post.
    box([rack_x[1] - 0.5, body_length], [-4.5, 0], [root_z, carriage_z[1]]);
}

// A finger with its back at y = 0, and the post that joins it to its rack.
module finger(post_z) {
    pad_x = around(jaws_reach, 2 * pad_half.x);
    pad_z = around(0, 2 * pad_half.z);
    box([rack_x[1] + 2 * fit, body_length], [-4.5, 0], post_z);
    box([body_length, pad_x[1]], [-finger_thickness, 0], pad_z);
    box(pad_x, [rubber_thickness - 2 * pad_half.y, 0], pad_z);
}

module upper_jaw(gap) translate([0, jaw_back(gap), 0]) {
    rack();
    finger(carriage_z);
    along_y([-3, 0]) difference() {
        rectangle(around(line_end.x, 5), [carriage_z[1] - 0.5, line_end.y + 2]);
        discs([line_end], tube_bore);
    }
}

module lower_jaw(gap) translate([0, -jaw_back(gap), 0]) {
    about_pinion(180) rack();
    mirror([0, 1, 0]) finger([carriage_z[0], pad_half.z]);
}

module pinion(gap) {
    base_radius = pinion_radius * cos(pressure_angle);
    function involute(angle) = tan(angle) * 180 / PI - angle;
    function half_angle(radius) = (tooth_pitch / 4 - backlash / 4) / pinion_radius * 180 / PI
        + involute(pressure_angle) - involute(acos(min(1, base_radius / radius)));
    radii = [for (share = [-1.25, -0.5, 0, 0.5, 0.9]) pinion_radius + share * tooth_module];
    function flank(tooth, side, i) = let(angle = tooth * 360 / pinion_teeth + side * half_angle(radii[i]))
        radii[i] * [-sin(angle), cos(angle)];
    about_pinion(-jaw_back(gap) / pinion_radius * 180 / PI) along_x(teeth_x) translate([0, body_raised]) difference() {
        polygon([for (tooth = [1:pinion_teeth]) each
            [for (i = [0:4]) flank(tooth, -1, i), for (i = [4:-1:0]) flank(tooth, 1, i)]]);
        circle(d = m2_clear);
    }
}

module guide_rods() along_y(around(0, 2 * cheek_y[1])) discs(guides, guide_diameter);

module rubber_pads(gap) for (side = [0, 1]) mirror([0, side, 0])
    box(around(jaws_reach, 2 * pad_half.x), [gap / 2, gap / 2 + rubber_thickness], around(0, 2 * pad_half.z));

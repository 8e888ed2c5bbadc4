// Where everything is, in the tool frame of arm/src/tool.rs: x along the jaws, -z along the probe, y to the left.
// The flange is up and behind, at 45°. Points with two numbers are [x, z].

// The two side plates, with the cards on their outer faces.
plate_y = [card_face - card_thickness - 2, card_face - card_thickness];
between_plates = [-plate_y[0], plate_y[0]];

// The probe: a carrier on two leaves, whose other ends stand on the load cell.
probe_leaf_x = [-56, -4];
probe_leaf_y = [-6, 6];
probe_leaf_z = [-36.5, -23.5];
carrier_x = [probe_leaf_x[1], 4];
carrier_z = [probe_leaf_z[0] - 1, probe_leaf_z[1] + 1];
probe_lug_top = carrier_z[0] + 4;
probe_root_x = [probe_leaf_x[0] - 6, probe_leaf_x[0]];
cell_x = [probe_root_x[0], probe_root_x[0] + cell_size.x];
cell_y = around(14, cell_size.y);
cell_z = around(-22, cell_size.z);
cell_ledge_x = [cell_x[1] - 7, cell_x[1]];
cell_ledge_z = [cell_z[1], cell_z[1] + 6];
overload_post = [9, probe_lug_top + probe_travel + 3];

// The float: four leaves run back from the plates and give up and down. A link runs forward between them on two
// upright hinges, and gives sideways and in yaw.
float_z = [1, 25];
lift_leaf_x = [-32, 29];
lift_leaf_y = [10, 21];
lift_leaf_z = [float_z[0] + 1, float_z[1] - 1];
crossbar_x = [lift_leaf_x[0] - 6, lift_leaf_x[0]];
lift_root_x = [lift_leaf_x[1], lift_leaf_x[1] + 6];
float_screw_z = [middle(float_z) - 7, middle(float_z) + 7];
stop_peg = 4;
hinge_length = 4.4;
link_thickness = 4;
bracket_x = [36.3, 40];
// The bracket's wings meet the leaves' roots when the jaws yaw too far.
wing_half_width = 18.5;
hinges_x = [crossbar_x[1] + hinge_length / 2, bracket_x[0] - hinge_length / 2];

// The carriage: two racks on steel guides, with a pinion between them that keeps the pads opposite.
carriage_z = around(body_raised, 2 * body_half_thickness);
back_plate_x = [bracket_x[1], bracket_x[1] + 1.6];
carriage_screws = [[-8, body_raised], [8, body_raised]];
rack_x = [42, 52];
rack_length = 24;
guides_x = [44, 50];
guide_from_axis = 7;
tooth_module = 0.8;
pinion_teeth = 10;
pinion_radius = tooth_module * pinion_teeth / 2;
line_end = [44.5, carriage_z[1] + 3];
tube_socket_y = [-8, -2];

// The servo lies on the left plate above the float, and its drum winds the line.
servo_x = [-9, -9 + servo_length(jaws_servo)];
servo_axis = [servo_x[0] + servo_axis_inset(jaws_servo), 49.5];
servo_z = around(servo_axis.y, servo_width(jaws_servo));
drum_y = shifted([-5, 0], plate_y[0] - servo_height(jaws_servo));
tube_post = [servo_axis.x + drum_radius + 3.5, 69];
front_post = [32, -15];
post_size = 6;

// From the flange's axis to each of the mount's two bars, and from the flange to their screws.
mount_bar_offset = 17;
mount_screw_depth = 4.5;
mount_screws = [for (side = [-1, 1]) let(along = standoff - mount_screw_depth, across = side * mount_bar_offset)
    [across - along, across + along] / sqrt(2)];

// The flange's frame here has z toward the tool, and the tool's y.
module at_flange() rotate([0, 135, 0]) translate([0, 0, -standoff]) children();

// The tube's free loop, from its post to its socket on the carriage.
tube_path = let(
    from = [servo_axis.x + drum_radius, middle(drum_y), tube_post.y + post_size / 2],
    to = [line_end.x, tube_socket_y[0], line_end.y],
    over = [43, -22, 92]
) [
    for (s = [0:0.125:0.9]) bezier([from, from + [0, 0, 30], over + [-7, 0, 18], over], s),
    for (s = [0:0.125:1]) bezier([over, over + [7, 0, -18], to + [0, -26, 0], to], s)
];
function bezier(p, s) = [pow(1 - s, 3), 3 * s * pow(1 - s, 2), 3 * s * s * (1 - s), pow(s, 3)] * p;
function path_length(p, i = 1) = i == len(p) ? 0 : norm(p[i] - p[i - 1]) + path_length(p, i + 1);

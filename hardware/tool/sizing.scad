// Each spring's thickness, from the stiffness that the simulator assumes, by the theory of slender beams.
// Stiffness goes with the cube of thickness, so docs/build-a-rig.md says how to weigh a printed spring.

// A spring that prints too soft or too stiff is put right here: measured stiffness over wanted.
probe_measured_ratio = 1;
lift_measured_ratio = 1;
link_measured_ratio = 1;

// All that hangs on the four leaves, in grams. .ci/check-hardware holds it to the parts' volumes.
floating_mass = 34;
block_mass = 19;
grip = 2;
newtons_per_gram = 0.00981;

function cube_root(value) = pow(value, 1 / 3);
function in_series(springs) = 1 / ([for (spring = springs) 1 / spring] * [for (spring = springs) 1]);

// A leaf whose ends stay parallel has a stiffness of E w t³ / L³, and at a deflection d a stress of 3 E t d / L².
function leaf_thickness(stiffness, width, length) = length * cube_root(stiffness / (modulus * width));
function leaf_stress(thickness, length, deflection) = 3 * modulus * thickness * deflection / pow(length, 2);

// The probe. Its leaves are printed bent by half of the travel, which keeps the tip's path straightest.
probe_leaf_length = extent(probe_leaf_x);
probe_leaf_thickness = leaf_thickness(probe_spring / 2 / probe_measured_ratio, extent(probe_leaf_y), probe_leaf_length);
probe_stress = leaf_stress(probe_leaf_thickness, probe_leaf_length, probe_travel);
function leaf_shortening(length, deflection) = 0.6 * pow(deflection, 2) / length;
probe_wander = leaf_shortening(probe_leaf_length, probe_travel / 2);

// The tube is a spring beside the float. It is taken as a half circle, midway between its stiff and soft directions.
tube_length = path_length(tube_path);
tube_bending = tube_modulus * PI * (pow(tube_outside, 4) - pow(tube_bore, 4)) / 64;
tube_spring = tube_bending / pow(tube_length / PI, 3) * (1 / (PI / 2 - 4 / PI) + 2 / PI) / 2;

// Up and down. The leaves are printed bent upward by their sag, so that level jaws rest in mid travel.
lift_length = extent(lift_leaf_x);
lift_width = extent(lift_leaf_y);
lift_spring = float_spring.z - tube_spring;
lift_thickness = leaf_thickness(lift_spring / 4 / lift_measured_ratio, lift_width, lift_length);
lift_sag = floating_mass * newtons_per_gram / lift_spring;
lift_stress = leaf_stress(lift_thickness, lift_length, lift_sag + float_travel);
lift_bending = modulus * lift_width * pow(lift_thickness, 3) / 12;

// Sideways. Two hinges of stiffness k, a distance D apart, give 2 k / D² sideways and k / 2 in yaw.
// A hinge is wide and short, so it bends as a plate.
link_height = extent(float_z);
plate_modulus = modulus / (1 - pow(poisson, 2));
hinge_spring = (float_spring.y - tube_spring) * pow(extent(hinges_x), 2) / 2;
hinge_thickness = cube_root(12 * hinge_length * hinge_spring / link_measured_ratio / (plate_modulus * link_height));
// The front hinge bends most: at the side stop, and yawed until the bracket meets the leaves' roots.
hinge_angle = float_travel / extent(hinges_x) + (bracket_x[0] - lift_root_x[1]) / (wing_half_width - float_travel);
hinge_stress = plate_modulus * hinge_thickness * hinge_angle / (2 * hinge_length);
yaw_spring = hinge_spring / 2 + tube_bending / tube_length;

// The directions that must be stiff. A bent leaf gives along its length, so these are taken at the stop.
leaf_lever = extent(lift_leaf_z) / 2;
leaf_lengthwise = in_series([
    modulus * lift_width * lift_thickness / lift_length,
    700 * lift_bending / (pow(float_travel, 2) * lift_length)
]);
hinge_roll = hinge_spring * (pow(link_height / hinge_length, 2) + 2 * (1 - poisson));
roll_spring = in_series([
    hinge_roll / 2,
    shear_modulus * (link_height - 0.63 * link_thickness) * pow(link_thickness, 3) / 3 / extent(hinges_x),
    4 * modulus * lift_thickness * pow(lift_width / lift_length, 3) * pow(leaf_lever, 2)
]);
pitch_spring = 4 * leaf_lengthwise * pow(leaf_lever, 2);
pull_spring = in_series([4 * leaf_lengthwise, pitch_spring / pow(middle(float_z), 2)]);
// A held block's middle is about 31 mm beyond the pads. Its moment and the carriage's press on two of the leaves.
carried_moment = newtons_per_gram *
    (block_mass * (jaws_reach + 31 - lift_leaf_x[0]) + floating_mass * (bracket_x[1] - lift_leaf_x[0]));
buckling_margin = (4 * PI * PI * lift_bending / pow(lift_length, 2)) / (carried_moment / (4 * leaf_lever));
// A pull presses on all four. Past this force the jaws no longer float, but lean on a stop.
greatest_floating_pull = lift_spring * lift_length / 1.2;

// The grip. The line pulls both racks against their guides' friction. What it and the tube do not give, a finger must.
line_tension_per_grip =
    2 * (1 + 2 * guide_friction * (jaws_reach - middle(guides_x)) / rack_length) * exp(line_friction * PI);
tube_area = PI * (pow(tube_outside, 2) - pow(tube_bore, 2)) / 4;
drive_give = line_tension_per_grip * (tube_length / (tube_modulus * tube_area) + (tube_length + 40) / line_stiffness);
finger_length = jaws_reach - body_length;
finger_spring = 1 / (1 / pad_spring - drive_give);
finger_thickness = finger_length * cube_root(4 * finger_spring / (modulus * 2 * pad_half.z));
finger_stress = 6 * grip * finger_length / (2 * pad_half.z * pow(finger_thickness, 2));

assert(max(probe_stress, lift_stress, hinge_stress, finger_stress) <= allowed_stress, "a spring is overstressed");
assert(min(probe_leaf_thickness, lift_thickness, hinge_thickness) >= thinnest_wall, "a spring is too thin to print");
assert(finger_spring > 0 && finger_thickness <= 2 * pad_half.y - rubber_thickness, "the tube gives too much");
assert(pull_spring >= float_spring.x, "the float is too soft along the pull");
assert(roll_spring >= float_turning_spring[0] && pitch_spring >= float_turning_spring[1], "a block would not stay level");
assert(abs(yaw_spring / float_turning_spring[2] - 1) < 0.15, "the float's yaw is not the simulator's");
assert(buckling_margin > 1.25, "a held block would buckle the float's leaves");

module report_sizes() {
    echo(probe_leaf_thickness = probe_leaf_thickness, probe_stress = probe_stress, probe_wander = probe_wander);
    echo(lift_thickness = lift_thickness, lift_stress = lift_stress, lift_sag = lift_sag, lift_spring = lift_spring);
    echo(hinge_thickness = hinge_thickness, hinge_stress = hinge_stress, buckling_margin = buckling_margin);
    echo(pull_spring = pull_spring, roll_spring = roll_spring, pitch_spring = pitch_spring, yaw_spring = yaw_spring);
    echo(finger_thickness = finger_thickness, finger_stress = finger_stress, drive_give = drive_give);
    echo(tube_length = tube_length, tube_spring = tube_spring, greatest_floating_pull = greatest_floating_pull);
    echo(servo_torque = grip * line_tension_per_grip * drum_radius, floating_mass = floating_mass, tool_mass = tool_mass);
}

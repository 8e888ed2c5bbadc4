// What the simulator assumes of the parts, in millimetres, newtons and grams.
// .ci/check-hardware holds each line to the Rust name after it.

tool_mass = 95; // MASS_KG
standoff = 55; // STANDOFF_M
body_length = 55; // BODY_LENGTH_M
body_half_thickness = 9; // BODY_HALF_THICKNESS_M
body_raised = 5; // BODY_RAISED_M
jaws_body_half_width = 24; // JAWS_BODY_HALF_WIDTH_M

probe_reach = 95; // PROBE_REACH_M
probe_half_width = 2; // PROBE_HALF_WIDTH_M
probe_spring = 0.1; // PROBE_SPRING_N_PER_M
probe_travel = 15; // PROBE_TRAVEL_M

jaws_reach = 85; // JAWS_REACH_M
pad_half = [6, 2, 4.5]; // PAD_HALF_EXTENTS_M
pad_spring = 1; // PAD_SPRING_N_PER_M
float_spring = [2, 0.04, 0.04]; // FLEXURE_N_PER_M
float_turning_spring = [600, 2000, 40]; // FLEXURE_NM_PER_RAD
float_travel = 7; // FLEXURE_TRAVEL_M
jaws_shut = 4; // JAWS_SHUT_M
jaws_open = 36; // JAWS_OPEN_M
drum_radius = 14; // PINION_RADIUS_M

card_half_side = 38; // CARD_HALF_SIDE_M
card_face = 27; // CARD_FACE_M
card_thickness = 1; // CARD_THICKNESS_M

platter_radius = 60; // radius_m
platter_thickness = 8; // thickness_m
pedestal_radius = 25; // pedestal_radius_m
platter_height = 130; // height_m

// What the simulator assumes of the parts, in millimetres, newtons and grams.
// .ci/check-hardware holds each line to the field named after it, of Tool::DRAWN or of the Platter.

tool_mass = 109; // mass_kg
standoff = 55; // standoff_m
body_length = 55; // body_length_m
body_half_thickness = 9; // body_half_thickness_m
body_raised = 5; // body_raised_m
jaws_body_half_width = 24; // jaws.body_half_width_m

probe_reach = 95; // probe.reach_m
probe_half_width = 2; // probe.half_width_m
probe_spring = 0.1; // probe.spring_n_per_m
probe_travel = 15; // probe.travel_m

jaws_reach = 85; // jaws.reach_m
pad_half = [6, 2, 4.5]; // jaws.pad_half_extents_m
pad_spring = 1; // jaws.pad_spring_n_per_m
float_spring = [46, 0.04, 0.04]; // jaws.flexure_n_per_m
float_turning_spring = [600, 13000, 36]; // jaws.flexure_nm_per_rad
float_travel = 7; // jaws.flexure_travel_m
jaws_shut = 4; // jaws.shut_m
jaws_open = 36; // jaws.open_m
drum_radius = 14; // jaws.drum_radius_m

card_half_side = 38; // card_half_side_m
card_face = 27; // card_face_m
card_thickness = 1; // card_thickness_m

platter_radius = 60; // radius_m
platter_thickness = 8; // thickness_m
pedestal_radius = 25; // pedestal_radius_m
platter_height = 130; // height_m

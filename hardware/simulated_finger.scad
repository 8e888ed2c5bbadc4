// What the simulator assumes of the starter rig's finger, in millimetres, newtons and grams.
// .ci/check-hardware holds each line to the field of Tool::FINGER that is named after it.

finger_mass = 15; // mass_kg
finger_carriage_mass = 6.4; // carriage_kg
finger_rod = 50; // probe.reach_m
finger_rod_half_width = 1.5; // probe.half_width_m
finger_spring = 0.06; // probe.spring_n_per_m
finger_travel = 9; // probe.travel_m
finger_splay = 0.96; // splay_rad
finger_fork = [42, 0, -8]; // fork_m
finger_card_middle = [0, 19.5, 51]; // card_middle_m
finger_card_half = [15, 29]; // card_half_m
finger_card_thickness = 1.2; // card_thickness_m

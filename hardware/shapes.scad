// Shapes that several parts use. A span is [from, to].

$fa = 6;
$fs = 0.8;

function middle(span) = (span[0] + span[1]) / 2;
function extent(span) = span[1] - span[0];
function around(centre, size) = [centre - size / 2, centre + size / 2];
function shifted(span, by) = [span[0] + by, span[1] + by];

module box(x, y, z) translate([x[0], y[0], z[0]]) cube([extent(x), extent(y), extent(z)]);

// Each draws a flat shape out over a span. The shape's two axes are the other two, in order.
module along_x(x) translate([x[0], 0, 0]) rotate([90, 0, 90]) linear_extrude(extent(x), convexity = 6) children();
module along_y(y) translate([0, y[1], 0]) rotate([90, 0, 0]) linear_extrude(extent(y), convexity = 6) children();
module along_z(z) translate([0, 0, z[0]]) linear_extrude(extent(z), convexity = 6) children();

module discs(centres, diameter) for (centre = centres) translate(centre) circle(d = diameter);
module rectangle(x, y) translate([x[0], y[0]]) square([extent(x), extent(y)]);

// A bar with round ends through each point in turn.
module bars(points, width) for (i = [1:len(points) - 1]) hull() discs([points[i - 1], points[i]], width);

// A leaf spring from one point to another, level at both ends.
module leaf(from, to, thickness) {
    steps = 12;
    curve = [for (i = [0:steps]) let(s = i / steps)
        [from.x + s * (to.x - from.x), from.y + (3 - 2 * s) * s * s * (to.y - from.y)]];
    half = [0, thickness / 2];
    polygon([for (point = curve) point - half, for (i = [steps:-1:0]) curve[i] + half]);
}

// Four holes, or four slots between two bolt circles, and a hole for the boss in a horn's middle.
module horn_holes(circles, hole) {
    circle(d = 8.4);
    for (angle = [45:90:315]) rotate(angle) bars([[circles[0] / 2, 0], [circles[1] / 2, 0]], hole);
}

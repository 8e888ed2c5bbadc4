//! The tool's pose from its markers.
//!
//! The arm says roughly where to look, so no marker has to be detected from nothing, and one that is
//! partly hidden still counts. One pose is fitted to the edges of every cell of every marker in view.

mod edges;
mod pattern;
mod search;

use nalgebra::{Point3, Vector3};
use tower::Pose;

use crate::job::{Marker, ToolSighting};
use crate::marker::{MARKER_CELLS, marker_cells};
use crate::plane::{Plane, Window};
use crate::{Camera, Frame};
use edges::{Edge, Fit, edges_of, measure};
use pattern::Pattern;

const LEAST_CORRELATION: f32 = 0.35;
/// The tolerances of successive fits: first to the best marker alone, then to all.
const ALONE_PX: [f64; 2] = [5.0, 1.5];
const TOGETHER_PX: [f64; 3] = [4.0, 1.2, 0.7];
/// An edge this near the fit agrees with it.
const AGREES_PX: f64 = 0.7;
/// A marker counts as seen when this share of its inner edges agree.
const SEEN_SHARE: f64 = 0.3;
/// Another marker's pattern shares up to about two thirds of them, so a pose needs one marker, or two, to do better.
const PROOF_SHARES: [f64; 2] = [0.8, 0.62];

pub struct ToolFinder {
    markers: Vec<(Pattern, Vec<Edge>)>,
}

impl ToolFinder {
    /// Markers whose id is not in the dictionary can never be seen, and are left out.
    pub fn new(markers: &[Marker]) -> Self {
        let patterns = markers.iter().filter_map(|&Marker { id, side_m, tool_from_marker, slides }| {
            let pattern =
                Pattern { tool_from_marker, slides, cell_m: side_m / MARKER_CELLS as f64, cells: marker_cells(id)? };
            let edges = edges_of(&pattern);
            Some((pattern, edges))
        });
        Self { markers: patterns.collect() }
    }

    pub fn find(&self, camera: &Camera, frame: &Frame, expected: &Pose) -> Result<ToolSighting, String> {
        let (picture, window) = (Plane::decode(frame)?, Window::new(camera, &frame.region));
        let facing: Vec<_> =
            self.markers.iter().filter(|(pattern, _)| pattern.faces(&window.eye(), expected)).collect();
        if facing.is_empty() {
            return Err("none of the tool's markers faces the camera; move the camera to the side of the arm".into());
        }
        let halved = picture.halved();
        let search = |marker: &&(Pattern, _)| search::best_match(&halved, &window, &marker.0, expected);
        let mut matches: Vec<_> = facing.iter().filter_map(|marker| Some((*marker, search(marker)?))).collect();
        matches.retain(|(_, found)| found.correlation > LEAST_CORRELATION);
        matches.sort_by(|a, b| b.1.correlation.total_cmp(&a.1.correlation));

        let (sliding, fixed): (Vec<_>, Vec<_>) = matches.into_iter().partition(|((pattern, _), _)| pattern.slides);
        let sighting = fixed.iter().find_map(|((pattern, edges), found)| {
            let centre = expected * pattern.tool_from_marker * Point3::origin();
            let aside_m: Vector3<f64> = found.offset_px.push(0.0) / window.scale_at(&centre);
            let start = Pose::from(window.camera.table_from_camera * aside_m) * expected;
            let mut fit = Fit { table_from_tool: start, swell_px: 0.0, slide_m: 0.0 };
            for tolerance_px in ALONE_PX {
                let crossings = measure(&picture, &window, edges, &fit);
                fit.improve(&window, &crossings, expected, tolerance_px);
            }
            if let Some((_, slid)) = sliding.first() {
                let (_, px_per_mm) = window.project_step(&centre, &(expected * Vector3::y() * 1e-3))?;
                fit.slide_m = 1e-3 * (slid.offset_px - found.offset_px).dot(&px_per_mm) / px_per_mm.norm_squared();
            }
            for tolerance_px in TOGETHER_PX {
                let all = facing.iter().flat_map(|(_, edges)| measure(&picture, &window, edges, &fit));
                fit.improve(&window, &all.collect::<Vec<_>>(), expected, tolerance_px);
            }
            proven(&picture, &window, &facing, &fit)
        });
        sighting.ok_or_else(|| {
            "the tool's markers are not where the arm should have put them; check that they are lit, \
             flat and in the camera's view, and that neither the camera nor the arm has been moved"
                .into()
        })
    }
}

/// The sighting, if the markers' own patterns bear the fit out.
fn proven(picture: &Plane, window: &Window, markers: &[&(Pattern, Vec<Edge>)], fit: &Fit) -> Option<ToolSighting> {
    let (mut shares, mut errors_px) = (Vec::new(), Vec::new());
    for (_, edges) in markers {
        let mut agreeing = measure(picture, window, edges, fit);
        agreeing.retain(|crossing| fit.error_px(window, crossing).abs() < AGREES_PX);
        let inner = agreeing.iter().filter(|crossing| crossing.edge.inner).count();
        shares.push(inner as f64 / edges.iter().filter(|edge| edge.inner).count() as f64);
        errors_px.extend(agreeing.iter().map(|crossing| fit.error_px(window, crossing)));
    }
    let reaching = |least: f64| shares.iter().filter(|&&share| share >= least).count();
    // A slide is only known from a marker of each kind.
    let shows = |slides: bool| {
        let mut kind = markers.iter().zip(&shares).filter(|((pattern, _), _)| pattern.slides == slides).peekable();
        kind.peek().is_none() || kind.any(|(_, &share)| share >= PROOF_SHARES[1])
    };
    let is_proven = reaching(PROOF_SHARES[0]) >= 1 || reaching(PROOF_SHARES[1]) >= 2;
    (is_proven && shows(true) && shows(false)).then(|| ToolSighting {
        slide_m: fit.slide_m,
        table_from_tool: fit.table_from_tool,
        markers: reaching(SEEN_SHARE),
        residual_px: (errors_px.iter().map(|error| error * error).sum::<f64>() / errors_px.len() as f64).sqrt(),
    })
}
